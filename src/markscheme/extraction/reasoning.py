"""Finding where the answer stands in a text that starts with reasoning."""

import re
from bisect import bisect
from collections.abc import Iterator

from markscheme.extraction import repairs
from markscheme.extraction.cut_or_broken import ParsedValue, TolerantParser
from markscheme.extraction.reasoning_forms import FORMS, ReasoningForm
from markscheme.limits import MAX_ANSWER_CHARS
from markscheme.model.json_text import NumberTooLong, TooDeep

_SPACE = re.compile(r"[\s\ufeff]*+")
_ANY_OPENING = re.compile("|".join(form.opening for form in FORMS))
_STARTS_VALUE = re.compile(r"""\{\s*+(?:["'/]|\w++\s*+:)|\[\s*+["'{\[\dtfnTFN-]""")
# The whole text is one JSON string, or the start of one, perhaps in a fence.
LONE_STRING = re.compile(r'\s*+(?:```(?:json)?+\s*+)?+"(?:[^"\\\n]++|\\.)*+(?:(?P<closed>")[\s`]*+|\\)?\Z')

_CODE = re.compile(r"^```[^\n`]*+\n(?:(?!```)[^\n]*+\n)*+```[ \t\r]*+$|(?<!`)`[^`\n]{1,120}+`(?!`)", re.M)
# Not the end of a string or fence before the mark, and the start of another after it.
_QUOTE_BEFORE = re.compile(r"""(?:(?<![^\s(*])[`"'*]|[“‘«「(]|<code>)\Z""")
_QUOTE_AFTER = re.compile(r"""[`"'*](?![\w`])|[”’»」)]|</code>""")
_SENTENCE_BEFORE = re.compile(r"(?:[^\W\d]|[,:]) \Z")
_SENTENCE_AFTER = re.compile(r"[.,;:!?)](?:\s|\Z)|[。，、]")
_WORD_AFTER = re.compile(r" [a-z]")
_JSON_AFTER = re.compile(r"\s*+(?:[{\[]|```)")


def answer_span(raw: str) -> tuple[int, int] | None:
    """Return the span of the text without its reasoning, or None if the reasoning never closes."""
    start, end = 0, len(raw)
    closing = _first_closing(raw)
    if closing is None:
        if _unclosed_at(raw, 0):
            return None
        return start, end
    # Only the first block gets the careful search, which may read far past its mark.
    while closing:
        form, mark = closing
        start = _skip_space(raw, mark.end())
        closing = _next_closing(raw, start)
    if _unclosed_at(raw, start):
        return None
    if form.answer_closing and (token := re.compile(rf"(?:{form.answer_closing})\s*+\Z").search(raw, start)):
        end = token.start()
    return start, end


def _skip_space(raw: str, position: int) -> int:
    space = _SPACE.match(raw, position)
    assert space  # the pattern matches the empty string
    return space.end()


def _forms_opening_at(raw: str, position: int) -> list[ReasoningForm]:
    position = _skip_space(raw, position)
    if not _ANY_OPENING.match(raw, position):
        return []
    return [form for form in FORMS if re.compile(form.opening).match(raw, position)]


def _unclosed_at(raw: str, position: int) -> bool:
    """Return whether reasoning opens here, given that no closing mark was found for it."""
    return any(not form.is_plain_words for form in _forms_opening_at(raw, position))


def _first_closing(raw: str) -> tuple[ReasoningForm, re.Match[str]] | None:
    """Return the form and the closing mark of the reasoning at the start of the text."""
    opened = _forms_opening_at(raw, 0)
    for form in opened:
        if mark := _closing_of_opened(raw, form):
            return form, mark
    if _unclosed_at(raw, 0) or LONE_STRING.match(raw):
        return None
    # The opening mark may have been part of the prompt.
    for form in FORMS:
        if not form.is_plain_words and (mark := _lone_closing(raw, form)):
            return form, mark
    return None


def _next_closing(raw: str, position: int) -> tuple[ReasoningForm, re.Match[str]] | None:
    """Return the form and the closing mark of a further block that opens at `position`."""
    for form in _forms_opening_at(raw, position):
        if not form.is_plain_words:
            for mark in re.compile(form.closing).finditer(raw, position):
                if not _is_quoted(mark):
                    return form, mark
    return None


def _closing_of_opened(raw: str, form: ReasoningForm) -> re.Match[str] | None:
    """Return the mark that closes an opened block. One that reads as a mention counts only if there is no other."""
    if form.is_plain_words:
        return re.search(form.closing, raw)
    code, doubtful = _CodeSpans(raw), None
    for mark in _marks_outside_json(raw, form, opened=True):
        if _is_quoted(mark):
            continue
        if not code.holds(mark) and not (_follows_words(mark) and _sentence_goes_on(mark)):
            return mark
        doubtful = doubtful or mark
    return doubtful


def _lone_closing(raw: str, form: ReasoningForm) -> re.Match[str] | None:
    """Return the first closing mark that has no opening mark before it, and is not merely mentioned."""
    code = _CodeSpans(raw)
    for mark in _marks_outside_json(raw, form, opened=False):
        if _is_quoted(mark) or _follows_words(mark) or _sentence_goes_on(mark) or code.holds(mark):
            continue
        if re.compile(form.opening).search(raw, 0, mark.start()):
            return None
        return mark
    return None


def _is_quoted(mark: re.Match[str]) -> bool:
    """Return whether the mark stands alone between quotes, backticks or brackets."""
    text, (start, end) = mark.string, mark.span()
    return bool(_QUOTE_BEFORE.search(text, max(start - len("<code>"), 0), start) and _QUOTE_AFTER.match(text, end))


def _follows_words(mark: re.Match[str]) -> bool:
    """Return whether the mark stands as the next word of a sentence, with no JSON after it."""
    text, (start, end) = mark.string, mark.span()
    return bool(_SENTENCE_BEFORE.search(text[max(start - 2, 0) : start])) and not _JSON_AFTER.match(text, end)


def _sentence_goes_on(mark: re.Match[str]) -> bool:
    """Return whether punctuation follows the mark, or it stands apart as a word with a lower-case word after it."""
    text, (start, end) = mark.string, mark.span()
    stands_apart = not text[start - 1 : start].strip()
    return bool(_SENTENCE_AFTER.match(text, end) or (stands_apart and _WORD_AFTER.match(text, end)))


class _CodeSpans:
    """The Markdown code blocks and code spans of a text, found on first use."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._edges: list[int] | None = None

    def holds(self, mark: re.Match[str]) -> bool:
        """Return whether the mark starts inside code."""
        if self._edges is None:
            self._edges = [edge for code in _CODE.finditer(self._text) for edge in code.span()]
        return bisect(self._edges, mark.start()) % 2 == 1


def _marks_outside_json(raw: str, form: ReasoningForm, opened: bool) -> Iterator[re.Match[str]]:
    """Yield each of the form's closing marks that is not inside a JSON string."""
    closing = re.compile(form.closing)
    mark = closing.search(raw)
    if not mark:
        return
    parser, position = TolerantParser(raw, None), 0
    if len(raw) > MAX_ANSWER_CHARS:
        position = len(raw)
    while mark:
        bracket = _STARTS_VALUE.search(raw, position, mark.start())
        if bracket is None:
            yield mark
            position = max(position, mark.end())
            mark = closing.search(raw, mark.end())
            continue
        try:
            parsed = parser.parse(bracket.start())
        except (TooDeep, NumberTooLong):
            position = len(raw)
            continue
        position = parsed.end
        if position > mark.start() and _surely_holds_mark(parsed, opened):
            mark = closing.search(raw, position)


def _surely_holds_mark(parsed: ParsedValue, opened: bool) -> bool:
    """Return whether a value that spans a closing mark really has the mark in one of its strings.

    A draft that stops in the middle of a string also spans the mark, but it does not then close properly.
    """
    return not parsed.unclosed or not (opened or repairs.BARE_QUOTE in parsed.repairs)


def inner_block_end(raw: str, position: int, unclosed: set[ReasoningForm]) -> int:
    """Return the end of a reasoning block that opens at `position`, or else `position`.

    `unclosed` collects the forms with no further closing mark, so that the text is searched for each only once.
    """
    for form in _forms_opening_at(raw, position):
        if not form.is_plain_words and form not in unclosed:
            if mark := re.compile(form.closing).search(raw, position):
                return mark.end()
            unclosed.add(form)
    return position
