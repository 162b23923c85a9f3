"""The report of `grade agree --format json`."""

from __future__ import annotations

from typing import Any

from markscheme.agreement.results import Agreement, Labelled
from markscheme.report.json_report import diagnostic_json, file_error_json, suite_error_json

AGREEMENT_FORMAT = 1


def agreement_json(result: Agreement) -> dict[str, Any]:
    """One suite's result as JSON data."""
    return {
        "format": AGREEMENT_FORMAT,
        "suite": result.suite,
        "verdict": result.verdict,
        "answers": result.answers,
        "labelled": len(result.labelled),
        "compared": len(result.compared),
        "outdated": result.outdated,
        "stale": result.stale,
        "kappa": result.kappa,
        "escapes": [{**_answer_json(escape.labelled), "command": escape.command} for escape in result.escapes],
        "false_alarms": [_answer_json(each) for each in result.false_alarms],
        "disputed": [_answer_json(each) for each in result.disputed],
        "wrong_keys": [_answer_json(each) for each in result.wrong_keys],
        "grades": [{"label": label, "grade": grade, "count": count} for (label, grade), count in result.grades.items()],
        "checks": {name: {**each._asdict(), "precision": each.share} for name, each in result.precisions.items()},
        "offers": [
            {"text": offer.text, "chosen_on": offer.chosen_on._asdict(), "set_aside": offer.set_aside._asdict()}
            for offer in result.offers
        ],
        "warnings": [diagnostic_json(warning) for warning in result.warnings],
        "errors": [*map(file_error_json, result.errors), *map(suite_error_json, result.suite_errors)],
    }


def _answer_json(labelled: Labelled) -> dict[str, Any]:
    answer = labelled.answer
    return {
        "id": answer.id,
        "arm": answer.arm,
        "repeat": answer.repeat,
        "label": labelled.label,
        "grade": labelled.grade,
        "checks": labelled.checks,
        "labels": [opinion._asdict() for opinion in labelled.opinions],
        "held_out": answer.held_out,
    }
