"""What `--since` prints."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.diagnostics import plural, printable
from markscheme.history.flips import CLEAN, Comparison, Flip
from markscheme.model.answer import Gap
from markscheme.report import wording
from markscheme.report.json_report import as_json
from markscheme.report.terminal import Style

_CAUSES = {"rules": "the rules", "key": "the answer key", "answer": "the answer"}
_MAX_FLIPS = 40


def comparison_lines(comparison: Comparison, style: Style, show_all: bool) -> Iterator[str]:
    report, flips = comparison.report, comparison.flips
    verdict = style.paint(wording.VERDICTS[report.verdict], report.verdict)
    if not comparison.meaning:
        yield f"nothing was compared → {verdict}"
        return
    shown = flips if show_all else flips[:_MAX_FLIPS]
    for flip in shown:
        yield from _flip_lines(flip, len(report.arms) > 1, style)
    if len(shown) < len(flips):
        yield style.paint(f"… and {len(flips) - len(shown):,} more, none worse; --all shows them", "dim")
    yield from [""] if flips else ()
    parts = [f"{len(flips):,} of {plural(comparison.compared, 'verdict')} flipped since {comparison.since}"]
    parts += [f"{count:,} {word}" for count, word in ((comparison.new, "new"), (comparison.gone, "gone")) if count]
    yield printable(" · ".join(parts))
    yield style.paint(f"then: {comparison.meaning}", "dim")
    yield from ("", wording.summary(report), f"{wording.gated_counts(report)} → {verdict}")


def _flip_lines(flip: Flip, with_arm: bool, style: Style) -> Iterator[str]:
    then, now = (style.paint(v, "ship") if v == CLEAN else style.paint(v.upper(), v) for v in (flip.then, flip.now))
    name = style.paint(wording.answer_name(Gap(flip.id, flip.arm, flip.repeat), with_arm), "bold")
    yield f"{name} · {then} → {now} · {' and '.join(_CAUSES[cause] for cause in flip.causes)} changed"
    yield printable(f"  {flip.check}: {flip.message}")


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    counts = {"compared": comparison.compared, "new": comparison.new, "gone": comparison.gone}
    return {
        **as_json(comparison.report),
        "since": {"given": comparison.since, "then": comparison.meaning, **counts},
        "flips": [flip._asdict() for flip in comparison.flips],
    }
