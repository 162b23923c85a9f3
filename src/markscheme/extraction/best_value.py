"""Choosing the answer among the candidate values in a text, and listing the repairs that it needed."""

import re

from markscheme.extraction import repairs, strings, typographic
from markscheme.extraction.cut_or_broken import ParsedValue, TolerantParser
from markscheme.extraction.finder import IN_PROSE, Candidate, CandidateFinder
from markscheme.extraction.reasoning import LONE_STRING
from markscheme.model.paths import spell_path
from markscheme.model.reading import Reading, unreadable

_FENCE_MARK = re.compile(r"(?:```++|~~~++)[\w+#-]*+|`{1,2}\Z")


def read_best(raw: str, start: int, finish: str | None, applied: list[str]) -> Reading:
    """Return the reading of `raw[start:]`, which is not valid JSON. Raises `TooDeep` and `NumberTooLong`."""
    if (string := LONE_STRING.match(raw, start)) and not string["closed"]:
        return unreadable("the answer is a string that never closes", finish)
    if (narrowed := typographic.narrow_brackets(raw, start)) is not raw:
        raw, applied = narrowed, [*applied, repairs.WIDE_PUNCTUATION]
    candidates = _find_lone_unfinished(raw, start, finish) or CandidateFinder(raw, finish).find(start)
    if not candidates:
        if raw[start:].strip():
            return unreadable("the answer holds no JSON", finish)
        return unreadable("the answer is empty", finish)
    best = _choose(candidates, finish)
    values = [candidate.parsed.value for candidate in candidates if not candidate.parsed.error]
    if best.error:
        return unreadable(_describe_error(raw, best), finish)._replace(values=values)
    before, after = raw[start : best.start], raw[best.end :]
    if finish == "length" and best.cut_path is None and _has_prose(before) and _has_prose(after):
        problem = "the answer is cut off in the prose after its JSON, so that JSON may be only a draft"
        return unreadable(problem, finish)._replace(values=values)
    if repairs.INVALID_ESCAPE in best.repairs and type(best.value) is not str and strings.may_hold_latex(raw):
        with_latex = TolerantParser(strings.escape_latex(raw[best.start :]), finish).parse(0).value
        values = [with_latex if value is best.value else value for value in values]
        best = best._replace(value=with_latex)
    applied = applied + _wrapper_repairs(before, after)
    if len(candidates) > 1:
        applied.append(repairs.SEVERAL_VALUES)
    applied += [repair for repair in best.repairs if repair not in applied]
    span = best.start, best.end
    if best.cut_path is None:
        return Reading(best.value, True, applied, [], values, span)
    cut_path = spell_path(best.cut_path)
    problem = "the answer is cut off in its outermost list or object"
    if best.cut_path:
        problem = f"the answer is cut off at {cut_path}"
    return Reading(best.value, True, applied, [cut_path], values, span, best.open_path, problem)


def _find_lone_unfinished(raw: str, start: int, finish: str | None) -> list[Candidate]:
    """Return the one candidate of a text that is a single unfinished object, the commonest case. Else nothing."""
    if not raw.startswith('{"', start) or raw[-1] == "}":
        return []
    parsed = TolerantParser(raw, finish).parse(start)
    if parsed.end == len(raw) and not parsed.error:
        return [Candidate(parsed, IN_PROSE)]
    return []


def _choose(candidates: list[Candidate], finish: str | None) -> ParsedValue:
    """Return the last of the best-ranked candidates.

    Broken values compete too, so that a draft never wins because the final value is malformed.
    """
    last: ParsedValue = candidates[-1].parsed
    if len(candidates) == 1:
        return last
    best: ParsedValue = max(reversed(candidates), key=_rank).parsed
    was_cut = last.cut_path is not None or (finish == "length" and candidates[-1].open_at_end)
    # A last value that was cut off might have replaced the earlier ones, so it wins wherever they stand.
    if was_cut and (type(last.value) is dict or type(best.value) is not dict):
        return last
    return best


def _rank(candidate: Candidate) -> tuple[bool, int, bool]:
    """Return a sort key that prefers containers to scalars, then the better location, then objects to lists."""
    value_type = type(candidate.parsed.value)
    return value_type is dict or value_type is list, candidate.location, value_type is dict


def _has_prose(text: str) -> bool:
    """Return whether the text beside a value is more than a code fence."""
    return bool(_FENCE_MARK.sub("", text).strip())


def _wrapper_repairs(before: str, after: str) -> list[str]:
    """Return the repairs for the text around the value: a code fence, prose, both or neither."""
    before, after = before.strip(" \t\r\n"), after.strip(" \t\r\n")
    if not before and not after:
        return []
    last_line = before[before.rfind("\n") + 1 :]
    fenced = "```" in last_line or "~~~" in last_line or _FENCE_MARK.match(after)
    if not fenced:
        return [repairs.PROSE]
    if all(not side or _FENCE_MARK.fullmatch(side) for side in (before, after)):
        return [repairs.FENCE]
    return [repairs.FENCE, repairs.PROSE]


def _describe_error(raw: str, broken: ParsedValue) -> str:
    line = raw.count("\n", 0, broken.end) + 1
    column = broken.end - raw.rfind("\n", 0, broken.end)
    problem = f"the JSON is broken at line {line}, column {column}: expected {broken.error}"
    if excerpt := raw[broken.end : broken.end + 24]:
        problem += f", but found {excerpt!r}"
    return problem
