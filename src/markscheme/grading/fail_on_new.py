"""The verdict that sets the exit code with `--fail-on new`."""

from markscheme.model.report import Changes, Report


def verdict_on_new(report: Report, changes: Changes) -> str:
    """The verdict that the report would have without its old findings, and the `ship when`s that failed before."""
    if report.verdict != "block":
        return report.verdict
    gated = {name: arm for name, arm in report.arms.items() if arm.gate}
    with_new_fatals = {bucket.arm for bucket in changes.new.totals if bucket.grade == "fatal"}
    if any(name in with_new_fatals or name in changes.new_gate_failures for name in gated):
        return "block"
    with_gaps = {gap.arm for gap in (*report.unanswered, *report.stale)}
    if any(name in with_gaps or not arm.score.answers for name, arm in gated.items()):
        return "incomplete"
    return "ship"
