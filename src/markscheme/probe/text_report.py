"""The probe's report for a terminal: the worst blind spot first, the verdict last."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from markscheme.diagnostics import display_path, escape_unprintable, plural
from markscheme.engine.explain.display import show
from markscheme.engine.values import MISSING
from markscheme.model.json_text import dumps
from markscheme.probe.mutations import ITEM_DROPPED
from markscheme.probe.results import BlindSpot, Change, FlippedCheck, ProbeResult
from markscheme.report.terminal import Style, table
from markscheme.report.text import warning_lines
from markscheme.suggest import conversation_checks
from markscheme.suggest.fields import AMOUNT, ID, LABEL, PROSE, STRUCTURE
from markscheme.suggest.suggester import Suggestion
from markscheme.suite.holdout import HIDDEN

_ROLE_NAMES = {
    conversation_checks.ROLE: "a call that cannot be undone",
    ID: "an id or a code",
    AMOUNT: "an amount",
    LABEL: "a label",
    STRUCTURE: "a list or an object",
    PROSE: "prose",
}
_DEFAULT_UNCAUGHT_HINT = "Put the right value in the answer key and probe again, or say why any will do:"
_UNCAUGHT_HINTS = {
    conversation_checks.ROLE: 'Try `use "std/agent"`, write a check of your own, or say why it does not matter:',
    PROSE: "If it is free text, say so:",
    STRUCTURE: "Write one of your own, or exempt this and all that it holds:",
}
_VERDICTS = {  # the words, and the style that they are painted in
    "pass": ("the checks hold", "ship"),
    "fail": ("the checks need work", "block"),
    "error": ("error, nothing was probed", "error"),
}
_MAX_ROWS = 25
_MAX_ADVICE = 8
_MAX_NAMES = 5
_VALUE_WIDTH = 36
_WIDTH_BEFORE_DIFFERENCE = 12


def render(results: Sequence[ProbeResult], style: Style) -> str:
    """The report on one suite, or a section for each of several."""
    if len(results) == 1:
        return "\n".join(_suite_lines(results[0], style)) + "\n"
    lines = []
    for result in results:
        lines += [style.paint(f"━━ {result.suite}", "bold"), "", *_suite_lines(result, style), ""]
    passing = sum(result.verdict == "pass" for result in results)
    lines.append(f"the checks hold in {passing} of {plural(len(results), 'suite')}")
    return "\n".join(lines) + "\n"


def _suite_lines(result: ProbeResult, style: Style) -> Iterator[str]:
    verdict = style.paint(*_VERDICTS[result.verdict])
    if result.errors:
        yield verdict
        return
    brittle = [list(group) for _, group in groupby(result.brittle, lambda flipped: flipped.check)]
    sections: list[Iterable[str]] = [
        *(_blind_spot_lines(spot, style) for spot in result.blind_spots if spot.searched),
        _unsearched_lines(result, style),
        *(_brittle_lines(flips, style) for flips in brittle),
        _advice_lines(result, style),
        _coverage_lines(result, style),
        warning_lines(result.warnings, style),
    ]
    for section in sections:
        if lines := list(section):
            yield from lines
            yield ""
    yield _format_summary(result)
    yield f"BLIND SPOTS {len(result.blind_spots):,} · BRITTLE {len(brittle):,} → {verdict}"


def _blind_spot_lines(spot: BlindSpot, style: Style) -> Iterator[str]:
    yield f"{style.paint('BLIND SPOT', 'fatal')} · {style.paint(spot.path, 'bold')} · {_ROLE_NAMES[spot.role]}"
    yield f"  {spot.missed:,} of {plural(spot.tried, 'damaged answer')} got no finding"
    rows = [
        [change.kind, f"{change.times} of {tried}", change.id, _format_change(change)]
        for change, tried, _ in spot.damage
    ]
    yield from (f"    {line}" for line in table(rows))
    for check in sorted({check for unnoticed in spot.damage for check in unnoticed.erred}):
        yield escape_unprintable(f"  `{check}` errs on some of them, and an error is no catch.")
    if suspicion := spot.suspicion:
        yield "  " + style.paint(f"Look at {_format_first_few(suspicion.ids)}: clean, but maybe wrong.", "risky")
        yield escape_unprintable(
            f"  The other {plural(suspicion.passes, 'clean answer')} meet `{suspicion.condition}`."
        )
    if spot.suggestion:
        yield from _suggestion_lines(spot, spot.suggestion, style)
    if spot.uncaught:
        yield from _uncaught_lines(spot, style)


def _suggestion_lines(spot: BlindSpot, suggestion: Suggestion, style: Style) -> Iterator[str]:
    if spot.missed == 1:
        caught = "it"
    elif spot.uncaught:
        caught = f"{suggestion.catches:,} of them"
    else:
        caught = "them all"
    yield f"  To paste: this catches {caught}, and passes {plural(suggestion.passes, 'clean answer')}."
    if suggestion.flags:
        yield escape_unprintable(f"  It also fails {_format_first_few(suggestion.flags)}, as today's criteria do.")
    yield ""
    for line in suggestion.text.split("\n"):
        yield style.paint(line, "ship") if line else ""
    if spot.uncaught:
        yield ""


def _uncaught_lines(spot: BlindSpot, style: Style) -> Iterator[str]:
    if not spot.exempt:
        yield f"  No check is suggested, as the path is {HIDDEN}."
        return
    if spot.suggestion:
        yield f"  No check was found for the rest ({', '.join(spot.uncaught)})."
    else:
        yield "  No check was found for this."
    yield f"  {_UNCAUGHT_HINTS.get(spot.role, _DEFAULT_UNCAUGHT_HINT)}"
    yield ""
    yield style.paint(spot.exempt, "ship")


def _unsearched_lines(result: ProbeResult, style: Style) -> Iterator[str]:
    if paths := [spot.path for spot in result.blind_spots if not spot.searched]:
        title = plural(len(paths), "MORE BLIND SPOT", "MORE BLIND SPOTS")
        yield f"{style.paint(title, 'fatal')} · {escape_unprintable(_format_first_few(paths))}"
        yield "  Close those above to see these in full; --format json lists them all."


def _brittle_lines(flips: list[FlippedCheck], style: Style) -> Iterator[str]:
    """The section on one brittle check."""
    first = flips[0]
    place = ""
    if first.file:
        place = f" · {display_path(first.file)}:{first.line}"
    yield f"{style.paint('BRITTLE', 'risky')} · {style.paint(first.check, 'bold')}{style.paint(place, 'dim')}"
    yield "  the same JSON, written another way, gets another verdict"
    for flip in flips:
        change = flip.change
        yield escape_unprintable(
            f"    {change.kind} · {plural(change.times, 'answer')} · {change.id}: {flip.was} → {flip.now}"
        )
        if change.held_out:
            texts = [HIDDEN]
        else:
            texts = _excerpt_difference(_as_text(change.before), _as_text(change.after), 2 * _VALUE_WIDTH)
        yield from (f"      {escape_unprintable(text)}" for text in texts)
    yield "  Read fields by name, and compare values, not their order or their spelling as JSON."


def _advice_lines(result: ProbeResult, style: Style) -> Iterator[str]:
    if not result.advice:
        return
    yield f"{style.paint('ADVICE', 'harmless')} · another spelling fails; if it is as good, use number(…) or fold(…)"
    groups: dict[tuple[str, str], list[FlippedCheck]] = {}
    for flipped in result.advice:
        groups.setdefault((flipped.change.path, flipped.change.kind), []).append(flipped)
    rows = [
        [path, _format_change(flips[0].change), _format_first_check([flip.check for flip in flips])]
        for (path, _), flips in groups.items()
    ]
    yield from (f"    {line}" for line in table(rows[:_MAX_ADVICE]))
    yield from _more_lines(len(rows) - _MAX_ADVICE)


def _coverage_lines(result: ProbeResult, style: Style) -> Iterator[str]:
    rows = [[row.path, row.tried, row.noticed, _format_first_check(row.checks)] for row in result.coverage[:_MAX_ROWS]]
    if rows:
        heading, *lines = table([["path", "damaged", "noticed", "mostly by"], *rows])
        yield style.paint(heading, "dim")
        yield from lines
        yield from _more_lines(len(result.coverage) - _MAX_ROWS)
    for path, reason in result.exempt:
        yield style.paint(f"{path} is exempt: {reason}", "dim")


def _more_lines(left_out: int) -> Iterator[str]:
    if left_out > 0:
        yield f"… and {left_out:,} more; --format json has them all"


def _format_summary(result: ProbeResult) -> str:
    answers = plural(result.clean, "clean answer")
    if result.probed < result.clean:
        answers = f"{result.probed:,} of {answers}"
    parts = [
        answers,
        plural(result.examples, "example"),
        f"{result.damaged:,} damaged, {result.noticed:,} noticed",
        plural(result.rewrites, "rewrite"),
    ]
    if result.as_of:
        parts.append(f"as of {result.as_of}")
    parts.append(f"seed {result.seed}")
    return " · ".join(parts)


def _format_change(change: Change) -> str:
    if change.held_out:
        return HIDDEN
    before, after = change.before, change.after
    if change.item is not MISSING:
        sign = "−" if change.kind == ITEM_DROPPED else "+"
        return f"{plural(len(before), 'item')} → {len(after):,}: {sign} {show(change.item, 2 * _VALUE_WIDTH)}"
    if type(before) is str and type(after) is str:
        return " → ".join(map(dumps, _excerpt_difference(before, after, _VALUE_WIDTH)))
    return f"{show(before, _VALUE_WIDTH)} → {show(after, _VALUE_WIDTH)}"


def _excerpt_difference(before: str, after: str, width: int) -> list[str]:
    """Both texts, each cut down to `width` characters around their first difference."""
    shortest = min(len(before), len(after))
    difference = next((index for index in range(shortest) if before[index] != after[index]), shortest)
    start = 0
    if max(len(before), len(after)) > width and difference >= width - _WIDTH_BEFORE_DIFFERENCE:
        start = difference - _WIDTH_BEFORE_DIFFERENCE
    excerpts = []
    for text in (before, after):
        excerpt = text[start : start + width]
        if start:
            excerpt = "…" + excerpt
        if len(text) > start + width:
            excerpt += "…"
        excerpts.append(excerpt)
    return excerpts


def _as_text(value: Any) -> str:
    if type(value) is str:
        return value
    return dumps(value)


def _format_first_check(checks: Sequence[str]) -> str:
    """The first check's name, and how many others there are."""
    if len(checks) > 1:
        return f"{checks[0]} (+{len(checks) - 1})"
    return "".join(checks)


def _format_first_few(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MAX_NAMES])
    if len(names) > _MAX_NAMES:
        text += ", …"
    return text
