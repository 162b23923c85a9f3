"""What `grade prove` and `grade lint` print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.diagnostics import display_path, plural, printable
from markscheme.lint.rules import Lint
from markscheme.prove.examples import Proof
from markscheme.report.json_report import diagnostic_json
from markscheme.report.terminal import Style

_FORMAT = 1
_VERDICTS = ("pass", "fail", "error")  # by exit code
_LOOKS = ("ship", "block", "error")


def proof_lines(proof: Proof, strict: bool, style: Style) -> Iterator[str]:
    for failure in proof.failures:
        yield from (failure.render("failed"), "")
    if unproven := proof.unproven:
        yield f"{style.paint('UNPROVEN', 'risky')} · with no `catches` example, nothing shows that these can fail"
        yield from (f"  {printable(c.name)}{style.paint(f' · {c.node.span.place}', 'dim')}" for c in unproven)
        yield from ('  add to each a wrong answer that it must find: catches {output: …}, or catches "FILE.json"', "")
    failed, code = len(proof.failures), proof.exit_code(strict)
    parts = [
        plural(len(proof.checks), "check"),
        plural(len(proof.trials), "example") if proof.trials else "no examples",
    ]
    parts += [f"{count:,} {word}" for count, word in ((failed, "failed"), (len(unproven), "unproven")) if count]
    good = "nothing is proven" if not proof.trials else "the examples hold" if unproven else "proven"
    verdict = style.paint((good, "not proven", "error")[code], "risky" if unproven and not code else _LOOKS[code])
    yield f"{' · '.join(parts) if proof.checks else 'nothing was run'} → {verdict}"


def proof_json(proof: Proof, strict: bool) -> dict[str, Any]:
    examples = [
        {
            "check": trial.check.name,
            "kind": trial.word,
            "holds": trial.holds,
            "outcome": trial.outcome,
            "details": list(trial.details),
            "file": display_path(trial.example.span.source.path),
            "line": trial.example.span.line,
        }
        for trial in proof.trials
    ]
    return _json(proof, strict, examples=examples, unproven=[check.name for check in proof.unproven])


def lint_lines(lint: Lint, strict: bool, style: Style) -> Iterator[str]:
    for warning in lint.warnings:
        yield from (warning.render("warning"), "")
    if lint.faults:
        yield f"{plural(len(lint.faults), 'fault')} in the files → {style.paint('error', 'error')}"
        return
    if not lint.has_answers:
        yield style.paint("there are no answers yet, so only the cases and examples were tried", "dim")
    yield style.paint(plural(len(lint.slips), "warning"), "risky") if lint.slips else style.paint("no warnings", "ship")


def lint_json(lint: Lint, strict: bool) -> dict[str, Any]:
    return _json(lint, strict, warnings=[{"kind": kind, **diagnostic_json(warning)} for kind, warning in lint.slips])


def _json(result: Proof | Lint, strict: bool, **own: Any) -> dict[str, Any]:
    verdict, errors = _VERDICTS[result.exit_code(strict)], list(map(diagnostic_json, result.faults))
    return {"format": _FORMAT, "suite": result.suite, "verdict": verdict, **own, "errors": errors}
