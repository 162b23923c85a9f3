"""The limits on input size and running time. Each is far above real use; the manual says what happens past it."""

MAX_LINE_BYTES = 64 * 2**20
MAX_ANSWER_CHARS = 16 * 2**20
MAX_NESTING = 200
MAX_INTEGER_DIGITS = 100_000
MAX_CHECK_FILE_BYTES = 2**20
MAX_EXPRESSION_DEPTH = 60
MAX_VALUE_SIZE = 32 * 2**20  # characters or items in a value that a check builds
MAX_REGEX_SECONDS = 2.0
MAX_CHECK_SECONDS = 3.0
MAX_SQL_STEPS = 100_000_000  # of SQLite's virtual machine, for one query or one dump
MAX_SQL_ROWS = 100_000
MAX_SQL_VALUE_BYTES = 2**20
MAX_SQL_SECONDS = 60.0
MAX_MEASURE_ROWS = 2000  # the splits of a mean, or the pairs of split and value of a count, in one arm
MAX_LABEL_CHARS = 200  # of a measure's value or split
MAX_MEAN_VALUE = 1e100  # so that no sum overflows
MAX_DOCUMENT_BYTES = 2**30  # a file that is read whole, once it is unpacked
MAX_SHEET_CELLS = 50_000_000  # rows times columns, as a sheet's empty cells take memory too
MAX_ALIASED_VALUES = 5_000_000  # what a YAML file's aliases may add to it
