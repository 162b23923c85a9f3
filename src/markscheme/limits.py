"""Every stated limit. Each is far above real use; docs/formats.md says what happens past it."""

MAX_LINE_BYTES = 64 * 2**20
MAX_ANSWER_CHARS = 16 * 2**20
MAX_NESTING = 200
MAX_INTEGER_DIGITS = 100_000
MAX_CHECK_FILE_BYTES = 2**20
MAX_EXPRESSION_DEPTH = 60
MAX_VALUE_SIZE = 32 * 2**20  # characters or items in a value that a check builds
REGEX_SECONDS = 2.0
CHECK_SECONDS = 3.0
