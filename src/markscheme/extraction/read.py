"""Reading a raw answer. The tolerant parser is imported only when the answer is not valid JSON."""

from markscheme.extraction import repairs
from markscheme.extraction.reasoning_forms import may_hold_reasoning
from markscheme.limits import MAX_ANSWER_CHARS
from markscheme.model.finish import BROKE_OFF, finish_name
from markscheme.model.json_text import NumberTooLong, TooDeep, loads
from markscheme.model.reading import Reading, unreadable


def read(raw: str, finish: str | None = None) -> Reading:
    """Return the JSON value in `raw`, with the repairs that it needed and the place where it was cut off.

    `finish` is why the model stopped, if known, in any API's words. Text with no value gives an unreadable
    `Reading`, never an exception.
    """
    finish = finish_name(finish)
    if finish in ("content_filter", BROKE_OFF):
        finish = "length"
    if len(raw) > MAX_ANSWER_CHARS:
        return unreadable(f"the answer has {len(raw):,} characters, past the limit of {MAX_ANSWER_CHARS:,}")
    try:
        return _read_strictly(raw, 0, finish, []) or _read_tolerantly(raw, finish)
    except TooDeep as error:
        return unreadable(f"{error}, which is the limit")
    except NumberTooLong as error:
        return unreadable(error.msg)


def visible_text(raw: str) -> str:
    """Return `raw` without a leading reasoning block, or an empty string if that block never closes."""
    if not may_hold_reasoning(raw):
        return raw
    from markscheme.extraction.reasoning import answer_span

    start, end = answer_span(raw) or (0, 0)
    return raw[start:end]


def _read_strictly(raw: str, start: int, finish: str | None, applied: list[str]) -> Reading | None:
    """Return the reading of `raw[start:]` if it is valid JSON, and otherwise None."""
    text = raw[start:]
    if text[-1:] not in "} \t\r\n" and text[0] == "{":
        return None  # plainly unfinished, and a failed parse is slow to report
    try:
        value = loads(text)
    except (TooDeep, NumberTooLong):
        raise
    except ValueError:
        return None
    if finish == "length" and type(value) in (int, float):
        return unreadable("the answer ends in a number, which may have had more digits", finish)
    span = len(raw) - len(text.lstrip()), start + len(text.rstrip())
    return Reading(value, True, applied, [], [value], span)


def _read_tolerantly(raw: str, finish: str | None) -> Reading:
    import markscheme.extraction.best_value as best_value

    start = 0
    if may_hold_reasoning(raw):
        from markscheme.extraction.reasoning import answer_span

        span = answer_span(raw)
        if span is None:
            return unreadable("the reasoning block never closes, so there is no answer", finish)
        start, end = span
        raw = raw[:end]
    applied = []
    if raw.startswith("\ufeff", start):
        start += 1
        applied.append(repairs.BYTE_ORDER_MARK)
    elif start:
        applied.append(repairs.REASONING_BLOCK)
    if start and (reading := _read_strictly(raw, start, finish, applied)):
        return reading
    return best_value.read_best(raw, start, finish, applied)
