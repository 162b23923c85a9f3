"""Format the result of `--since`, as text or JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.diagnostics import plural, printable
from markscheme.history.flips import CLEAN, Flip, FlipReport
from markscheme.model.answer import Gap
from markscheme.report import wording
from markscheme.report.json_report import as_json
from markscheme.report.terminal import Style

_CAUSES = {"rules": "the rules", "key": "the answer key", "answer": "the answer"}
_MAX_FLIPS = 40


def format_flips(result: FlipReport, style: Style, show_all: bool) -> Iterator[str]:
    """Yield the lines of the text report: the flips, worst first, and then today's summary."""
    report, flips = result.report, result.flips
    verdict = style.paint(wording.VERDICTS[report.verdict], report.verdict)
    if not result.past_description:
        yield f"nothing was compared → {verdict}"
        return
    shown = flips if show_all else flips[:_MAX_FLIPS]
    for flip in shown:
        yield from _flip_lines(flip, len(report.arms) > 1, style)
    if len(shown) < len(flips):
        yield style.paint(f"… and {len(flips) - len(shown):,} more, none worse; --all shows them", "dim")
    if flips:
        yield ""
    parts = [f"{len(flips):,} of {plural(result.compared, 'verdict')} flipped since {result.since}"]
    parts += [f"{count:,} {word}" for count, word in ((result.new, "new"), (result.gone, "gone")) if count]
    yield printable(" · ".join(parts))
    yield style.paint(f"then: {result.past_description}", "dim")
    yield from ("", wording.summary(report), f"{wording.gated_counts(report)} → {verdict}")


def _flip_lines(flip: Flip, with_arm: bool, style: Style) -> Iterator[str]:
    then, now = _paint_verdict(flip.then, style), _paint_verdict(flip.now, style)
    name = style.paint(wording.answer_name(Gap(flip.id, flip.arm, flip.repeat), with_arm), "bold")
    yield f"{name} · {then} → {now} · {' and '.join(_CAUSES[cause] for cause in flip.causes)} changed"
    yield printable(f"  {flip.check}: {flip.message}")


def _paint_verdict(verdict: str, style: Style) -> str:
    if verdict == CLEAN:
        return style.paint(verdict, "ship")
    return style.paint(verdict.upper(), verdict)


def flips_as_json(result: FlipReport) -> dict[str, Any]:
    """Return today's JSON report with the flips added."""
    counts = {"compared": result.compared, "new": result.new, "gone": result.gone}
    return {
        **as_json(result.report),
        "since": {"given": result.since, "then": result.past_description, **counts},
        "flips": [flip._asdict() for flip in result.flips],
    }
