"""The scores in the data of the HTML page: the counts by arm and group, each check's rate, and the measures."""

from __future__ import annotations

from typing import Any

from markscheme.model.measures import FIELD_OUTCOMES, UNDECIDED, ConfusionTable, FieldRow, MeasureResult, label
from markscheme.model.report import Report, Score
from markscheme.report.figures import lost_answers_note
from markscheme.report.terminal import printable_lines


def scores_data(report: Report) -> dict[str, Any]:
    """What `assets/scores.js` draws."""
    arms = {printable_lines(name): arm for name, arm in report.arms.items()}
    groups = [
        {"group": printable_lines(group), "arm": name, **_score_data(score)}
        for name, arm in arms.items()
        for group, score in arm.groups.items()
    ]
    rates: dict[str, list[dict[str, Any]]] = {}
    measures: dict[str, dict[str, Any]] = {}
    for name, arm in arms.items():
        for check, rate in arm.checks.items():
            figures = {"applied": rate.applied, "passed": rate.passed, "interval": list(rate.interval or ()) or None}
            rates.setdefault(printable_lines(check), []).append({"arm": name, **figures})
        for measure, result in arm.measures.items():
            heading = {"name": printable_lines(measure), "because": printable_lines(result.because), "arms": []}
            measures.setdefault(measure, heading)["arms"].append({"arm": name, **_measure_data(result)})
    return {
        "arms": [{**_score_data(arm.score), "passK": list(arm.pass_k)} for arm in arms.values()],
        "groups": sorted(groups, key=lambda row: row["group"]),
        "rates": [{"check": check, "arms": by_arm} for check, by_arm in rates.items()],
        "measures": list(measures.values()),
    }


def _score_data(score: Score) -> dict[str, Any]:
    return {"answers": score.answers, "clean": score.clean, "counts": dict(score.counts)}


def _measure_data(result: MeasureResult) -> dict[str, Any]:
    """One arm's result in the shape that suits it. The labels of a measure with no `by` have an empty split."""

    def split(by: Any) -> str:
        return printable_lines(label(by)) if result.is_split else ""

    if result.kind == "mean":
        return {"shape": "mean", "rows": [{**mean._asdict(), "by": split(mean.by)} for mean in result.means]}
    if fields := result.field_table():
        return _field_table_data(fields)
    if confusion := result.confusion_table():
        return _confusion_data(confusion)
    rows = [
        {"by": split(count.by), "value": printable_lines(label(count.value)), "times": count.times}
        for count in result.counts
    ]
    return {"shape": "count", "rows": rows}


def _field_table_data(fields: list[FieldRow]) -> dict[str, Any]:
    lost = sum(field.undecided for field in fields if field.is_lost_answers)
    fields = [field for field in fields if not field.is_lost_answers]
    columns = list(FIELD_OUTCOMES)
    if any(field.undecided for field in fields):
        columns.append(UNDECIDED)
    rows = [
        {
            "label": printable_lines(field.path),
            "counts": [field.right, field.wrong, field.dropped, field.invented, field.undecided][: len(columns)],
            **field.accuracy._asdict(),
        }
        for field in fields
    ]
    return {"shape": "fields", "columns": columns, "rows": rows, "note": lost_answers_note(lost) if lost else ""}


def _confusion_data(table: ConfusionTable) -> dict[str, Any]:
    rows = [
        {
            "label": printable_lines(row),
            "counts": [table.cells.get((row, column), 0) for column in table.columns],
            **table.accuracy[row]._asdict(),
        }
        for row in table.rows
    ]
    return {"shape": "confusion", "columns": [printable_lines(column) for column in table.columns], "rows": rows}
