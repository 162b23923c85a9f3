"""The part of the text report that lists the answers whose worst grade has changed."""

from __future__ import annotations

from collections.abc import Iterator

from markscheme.diagnostics import escape_unprintable
from markscheme.model.answer import Gap
from markscheme.model.report import Changes, Flip
from markscheme.report import wording
from markscheme.report.terminal import Style

_CAUSE_WORDS = {"rules": "the rules", "key": "the answer key", "answer": "the answer"}


def format_flips(changes: Changes, with_arm: bool, style: Style) -> Iterator[str]:
    """The lines for the flips, worst first, and then for what was compared.

    A flip that only the answer caused is listed with `--all` alone, as the new and fixed findings tell of it.
    """
    flips = changes.flips
    listed = [flip for flip in flips.flips if flips.max_shown is None or list(flip.causes) != ["answer"]]
    shown = listed[: flips.max_shown]
    for flip in shown:
        yield from _flip_lines(flip, with_arm, style)
    if left_out := len(listed) - len(shown):
        yield style.paint(f"… and {left_out:,} more, none worse; --all shows them", "dim")
    if shown:
        yield ""
    if flips.compared:
        yield escape_unprintable(wording.flips_summary(changes))
    if unlisted := len(flips.flips) - len(listed):
        yield style.paint(f"{unlisted:,} flipped because the answer changed; --all shows them", "dim")
    yield style.paint(f"then: {changes.past_description}", "dim")
    yield ""


def _flip_lines(flip: Flip, with_arm: bool, style: Style) -> Iterator[str]:
    then, now = _paint_verdict(flip.then, style), _paint_verdict(flip.now, style)
    name = style.paint(wording.answer_name(Gap(flip.id, flip.arm, flip.repeat), with_arm), "bold")
    yield f"{name} · {then} → {now} · {' and '.join(_CAUSE_WORDS[cause] for cause in flip.causes)} changed"
    yield escape_unprintable(f"  {flip.check}: {flip.message}")


def _paint_verdict(verdict: str, style: Style) -> str:
    if verdict == "clean":
        return style.paint(verdict, "ship")
    return style.paint(verdict.upper(), verdict)
