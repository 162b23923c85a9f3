"""What `grade prove` prints, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme import exit_codes
from markscheme.diagnostics import display_path, escape_unprintable, plural
from markscheme.prove.examples import Proof
from markscheme.report.json_report import diagnostic_json
from markscheme.report.terminal import Style

_FORMAT = 1


def proof_lines(proof: Proof, strict: bool, style: Style) -> Iterator[str]:
    """The lines for a terminal: the failed examples, the unproven checks, and a summary."""
    for failure in proof.failures:
        yield failure.render("failed")
        yield ""
    if proof.unproven:
        yield f"{style.paint('UNPROVEN', 'risky')} · with no `catches` example, nothing shows that these can fail"
        for check in proof.unproven:
            yield f"  {escape_unprintable(check.name)}" + style.paint(f" · {check.node.span.place}", "dim")
        yield '  add to each a wrong answer that it must find: catches {output: …}, or catches "FILE.json"'
        yield ""
    yield f"{_format_counts(proof)} → {_format_verdict(proof, strict, style)}"


def _format_counts(proof: Proof) -> str:
    if not proof.checks:
        return "nothing was run"
    parts = [plural(len(proof.checks), "check")]
    if proof.examples:
        parts.append(plural(len(proof.examples), "example"))
    else:
        parts.append("no examples")
    if proof.failures:
        parts.append(f"{len(proof.failures):,} failed")
    if proof.unproven:
        parts.append(f"{len(proof.unproven):,} unproven")
    return " · ".join(parts)


def _format_verdict(proof: Proof, strict: bool, style: Style) -> str:
    if proof.errors:
        return style.paint("error", "error")
    if proof.exit_code(strict):
        return style.paint("not proven", "block")
    if not proof.examples:
        words = "nothing is proven"
    elif proof.unproven:
        words = "the examples hold"
    else:
        words = "proven"
    return style.paint(words, "risky" if proof.unproven else "ship")


def proof_json(proof: Proof, strict: bool) -> dict[str, Any]:
    """The object for `--format json`."""
    return {
        "format": _FORMAT,
        "suite": proof.suite,
        "verdict": exit_codes.RESULT_NAMES[proof.exit_code(strict)],
        "examples": [
            {
                "check": result.check.name,
                "kind": result.keyword,
                "holds": result.holds,
                "outcome": result.outcome,
                "details": list(result.details),
                "file": display_path(result.example.span.source.path),
                "line": result.example.span.line,
            }
            for result in proof.examples
        ],
        "unproven": [check.name for check in proof.unproven],
        "errors": list(map(diagnostic_json, proof.errors)),
    }
