"""Choosing the answer among the values found, and saying how it was read."""

import re

from markscheme.extraction import repairs
from markscheme.extraction.finder import IN_PROSE, Finder, Found
from markscheme.extraction.reasoning import LONE_STRING
from markscheme.extraction.tolerant import Parsed, Parser
from markscheme.model.paths import spell_path
from markscheme.model.reading import Reading, unreadable

_FENCE_MARK = re.compile(r"(?:```++|~~~++)[\w+#-]*+|`{1,2}\Z")


def read_best(raw: str, start: int, finish: str | None, mends: list[str]) -> Reading:
    """The reading of `raw[start:]`, which is not valid JSON. Raises `TooDeep` and `NumberTooLong`."""
    if (string := LONE_STRING.match(raw, start)) and not string["closed"]:
        return unreadable("the answer is a string that never closes", finish)
    found = _find_lone_unfinished(raw, start, finish) or Finder(raw, finish).find(start)
    if not found:
        return unreadable("the answer holds no JSON" if raw[start:].strip() else "the answer is empty", finish)
    best = found[0].parsed if len(found) == 1 else _choose(found, finish)
    values = [each.parsed.value for each in found if not each.parsed.fault]
    if best.fault:
        return unreadable(_describe_fault(raw, best), finish)._replace(values=values)
    mends = mends + _wrappers(raw[start : best.start], raw[best.end :])
    if len(found) > 1:
        mends.append(repairs.SEVERAL_VALUES)
    mends += best.repairs
    span = best.start, best.end
    if best.lost is None:
        return Reading(best.value, True, mends, [], values, span)
    lost = spell_path(best.lost)
    problem = (
        f"the answer is cut off at {lost}" if best.lost else "the answer is cut off in its outermost list or object"
    )
    return Reading(best.value, True, mends, [lost], values, span, best.open_path, problem)


def _find_lone_unfinished(raw: str, start: int, finish: str | None) -> list[Found]:
    """A short cut for the commonest damage: the text is one object, and stops early."""
    if not raw.startswith('{"', start) or raw[-1] == "}":
        return []
    parsed = Parser(raw, finish).parse(start)
    return [Found(parsed, IN_PROSE)] if parsed.end == len(raw) and not parsed.fault else []


def _choose(found: list[Found], finish: str | None) -> Parsed:
    """A broken value takes part like any other, so that a draft never wins because the final one went wrong."""
    best, last = max(reversed(found), key=_rank).parsed, found[-1].parsed
    was_cut = last.lost is not None or (finish == "length" and found[-1].runs_out)
    # Had it been finished, it might have replaced the earlier one, wherever that stands.
    return last if was_cut and (type(last.value) is dict or type(best.value) is not dict) else best


def _rank(found: Found) -> tuple[bool, int, bool]:
    kind = type(found.parsed.value)
    return kind is dict or kind is list, found.place, kind is dict


def _wrappers(before: str, after: str) -> list[str]:
    before, after = before.strip(" \t\r\n"), after.strip(" \t\r\n")
    if not before and not after:
        return []
    last_line = before[before.rfind("\n") + 1 :]
    fenced = "```" in last_line or "~~~" in last_line or _FENCE_MARK.match(after)
    if not fenced:
        return [repairs.PROSE]
    only_fence = all(not side or _FENCE_MARK.fullmatch(side) for side in (before, after))
    return [repairs.FENCE] if only_fence else [repairs.FENCE, repairs.PROSE]


def _describe_fault(raw: str, broken: Parsed) -> str:
    line, column = raw.count("\n", 0, broken.end) + 1, broken.end - raw.rfind("\n", 0, broken.end)
    excerpt = raw[broken.end : broken.end + 24]
    seen = f", but found {excerpt!r}" if excerpt else ""
    return f"the JSON is broken at line {line}, column {column}: expected {broken.fault}{seen}"
