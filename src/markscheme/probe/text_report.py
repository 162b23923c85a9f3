"""The probe's report for a terminal: the worst blind spot first, the verdict last."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from markscheme.diagnostics import display_path, plural, printable
from markscheme.engine.explain.display import show
from markscheme.engine.runtime.values import MISSING
from markscheme.extraction.strict import dumps
from markscheme.probe.fields import AMOUNT, ID, LABEL, PROSE, STRUCTURE
from markscheme.probe.mutations import ITEM_DROPPED
from markscheme.probe.results import BlindSpot, Change, Flipped, Probe, Suggestion
from markscheme.report.terminal import Style, table
from markscheme.report.text import warning_lines
from markscheme.suite.holdout import HIDDEN

_ROLES = {
    ID: "an id or a code",
    AMOUNT: "an amount",
    LABEL: "a label",
    STRUCTURE: "a list or an object",
    PROSE: "prose",
}
_ADD_TO_THE_KEY = "Put the right value in the answer key and probe again, or say why any will do:"
_WAYS_OUT = {
    PROSE: "If it is free text, say so:",
    STRUCTURE: "Write one of your own, or exempt this and all that it holds:",
}
_VERDICTS = {
    "pass": ("the checks hold", "ship"),
    "fail": ("the checks need work", "block"),
    "error": ("error, nothing was probed", "error"),
}
_MAX_ROWS = 25
_MAX_ADVICE = 8
_MAX_IDS = 5
_ROOM = 36
_LEAD = 12


def render(probes: Sequence[Probe], style: Style) -> str:
    if len(probes) == 1:
        return "\n".join(_report(probes[0], style)) + "\n"
    lines = [line for p in probes for line in (style.paint(f"━━ {p.suite}", "bold"), "", *_report(p, style), "")]
    passing = sum(probe.verdict == "pass" for probe in probes)
    return "\n".join([*lines, f"the checks hold in {passing} of {plural(len(probes), 'suite')}"]) + "\n"


def _report(probe: Probe, style: Style) -> Iterator[str]:
    verdict = style.paint(*_VERDICTS[probe.verdict])
    if probe.faults:
        yield verdict
        return
    blocks = [_blind_spot(spot, style) for spot in probe.blind_spots if spot.searched]
    blocks += [_unsearched(probe, style), *_brittle(probe, style), _advice(probe, style)]
    for block in map(list, (*blocks, _coverage(probe, style), warning_lines(probe.warnings, style))):
        yield from [*block, ""] if block else ()
    yield _summary(probe)
    brittle = len({flipped.check for flipped in probe.brittle})
    yield f"BLIND SPOTS {len(probe.blind_spots):,} · BRITTLE {brittle:,} → {verdict}"


def _blind_spot(spot: BlindSpot, style: Style) -> Iterator[str]:
    yield f"{style.paint('BLIND SPOT', 'fatal')} · {style.paint(spot.path, 'bold')} · {_ROLES[spot.role]}"
    yield f"  {spot.missed:,} of {plural(spot.tried, 'damaged answer')} got no finding"
    rows = [[u.change.kind, f"{u.change.times} of {u.tried}", u.change.id, _contrast(u.change)] for u in spot.damage]
    yield from (f"    {line}" for line in table(rows))
    for check in sorted({check for unnoticed in spot.damage for check in unnoticed.erred}):
        yield printable(f"  `{check}` errs on some of them, and an error is no catch.")
    if suspicion := spot.suspicion:
        yield f"  {style.paint(f'Look at {_some(suspicion.ids)}: clean, but maybe wrong.', 'risky')}"
        yield printable(f"  The other {plural(suspicion.passes, 'clean answer')} meet `{suspicion.condition}`.")
    if spot.suggestion:
        yield from _suggestion(spot, spot.suggestion, style)
    if spot.uncaught:
        yield from _way_out(spot, style)


def _suggestion(spot: BlindSpot, suggestion: Suggestion, style: Style) -> Iterator[str]:
    share = "it" if spot.missed == 1 else "them all" if not spot.uncaught else f"{suggestion.catches:,} of them"
    yield f"  To paste: this catches {share}, and passes {plural(suggestion.passes, 'clean answer')}."
    if suggestion.flags:
        yield printable(f"  It also fails {_some(suggestion.flags)}, as today's criteria do.")
    yield ""
    yield from (line and style.paint(line, "ship") for line in suggestion.text.split("\n"))
    yield from [""] if spot.uncaught else ()


def _way_out(spot: BlindSpot, style: Style) -> Iterator[str]:
    if not spot.exempt:
        yield f"  No check is suggested, as the path is {HIDDEN}."
        return
    rest = f"the rest ({', '.join(spot.uncaught)})" if spot.suggestion else "this"
    yield f"  No check was found for {rest}."
    yield f"  {_WAYS_OUT.get(spot.role, _ADD_TO_THE_KEY)}"
    yield from ("", style.paint(spot.exempt, "ship"))


def _unsearched(probe: Probe, style: Style) -> Iterator[str]:
    if rest := [spot.path for spot in probe.blind_spots if not spot.searched]:
        title = plural(len(rest), "MORE BLIND SPOT", "MORE BLIND SPOTS")
        yield f"{style.paint(title, 'fatal')} · {printable(_some(rest))}"
        yield "  Close those above to see these in full; --format json lists them all."


def _brittle(probe: Probe, style: Style) -> Iterator[Iterator[str]]:
    for _, group in groupby(probe.brittle, lambda flipped: flipped.check):
        yield _brittle_check(list(group), style)


def _brittle_check(flips: list[Flipped], style: Style) -> Iterator[str]:
    place = f" · {display_path(flips[0].file)}:{flips[0].line}" if flips[0].file else ""
    yield f"{style.paint('BRITTLE', 'risky')} · {style.paint(flips[0].check, 'bold')}{style.paint(place, 'dim')}"
    yield "  the same JSON, written another way, gets another verdict"
    for flip in flips:
        change = flip.change
        yield printable(f"    {change.kind} · {plural(change.times, 'answer')} · {change.id}: {flip.was} → {flip.now}")
        sides = [HIDDEN] if change.held_out else _differing(_as_text(change.before), _as_text(change.after), 2 * _ROOM)
        yield from (f"      {printable(side)}" for side in sides)
    yield "  Read fields by name, and compare values, not their order or their spelling as JSON."


def _advice(probe: Probe, style: Style) -> Iterator[str]:
    if not probe.advice:
        return
    yield f"{style.paint('ADVICE', 'harmless')} · another spelling fails; if it is as good, use number(…) or fold(…)"
    groups: dict[tuple[str, str], list[Flipped]] = {}
    for flipped in probe.advice:
        groups.setdefault((flipped.change.path, flipped.change.kind), []).append(flipped)
    rows = [
        [path, _contrast(flips[0].change), _and_others([flip.check for flip in flips])]
        for (path, _), flips in groups.items()
    ]
    yield from (f"    {line}" for line in table(rows[:_MAX_ADVICE]))
    yield from _more(len(rows) - _MAX_ADVICE)


def _coverage(probe: Probe, style: Style) -> Iterator[str]:
    rows = [[row.path, row.tried, row.noticed, _and_others(row.checks)] for row in probe.coverage[:_MAX_ROWS]]
    if rows:
        heading, *lines = table([["path", "damaged", "noticed", "mostly by"], *rows])
        yield from (style.paint(heading, "dim"), *lines, *_more(len(probe.coverage) - _MAX_ROWS))
    yield from (style.paint(f"{path} is exempt: {reason}", "dim") for path, reason in probe.exempt)


def _summary(probe: Probe) -> str:
    answers = plural(probe.clean, "clean answer")
    parts = [
        f"{probe.probed:,} of {answers}" if probe.probed < probe.clean else answers,
        plural(probe.examples, "example"),
        f"{probe.damaged:,} damaged, {probe.noticed:,} noticed",
        plural(probe.rewrites, "rewrite"),
        f"as of {probe.as_of}" if probe.as_of else "",
        f"seed {probe.seed}",
    ]
    return " · ".join(filter(None, parts))


def _contrast(change: Change) -> str:
    if change.held_out:
        return HIDDEN
    before, after = change.before, change.after
    if change.item is not MISSING:
        sign = "−" if change.kind == ITEM_DROPPED else "+"
        return f"{plural(len(before), 'item')} → {len(after):,}: {sign} {show(change.item, 2 * _ROOM)}"
    if type(before) is str and type(after) is str:
        return " → ".join(map(dumps, _differing(before, after, _ROOM)))
    return f"{show(before, _ROOM)} → {show(after, _ROOM)}"


def _differing(before: str, after: str, room: int) -> list[str]:
    """Both texts, each cut down to the stretch where they part."""
    parting = next(
        (at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), min(len(before), len(after))
    )
    start = 0 if max(len(before), len(after)) <= room or parting < room - _LEAD else parting - _LEAD
    return [
        "…" * bool(start) + text[start : start + room] + "…" * (len(text) > start + room) for text in (before, after)
    ]


def _as_text(value: Any) -> str:
    return value if type(value) is str else dumps(value)


def _and_others(checks: Sequence[str]) -> str:
    return "".join(checks[:1]) + (f" (+{len(checks) - 1})" if checks[1:] else "")


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_IDS]) + (", …" if names[_MAX_IDS:] else "")


def _more(hidden: int) -> list[str]:
    return [f"… and {hidden:,} more; --format json has them all"] if hidden > 0 else []
