"""The probe's report for `--format json`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from markscheme.diagnostics import display_path
from markscheme.engine.values import MISSING
from markscheme.probe.results import BlindSpot, Change, FlippedCheck, ProbeResult
from markscheme.report.json_report import diagnostic_json, json_line

PROBE_FORMAT = 1

_COUNTS = ("answers", "clean", "probed", "examples", "damaged", "noticed", "undecided", "rewrites")


def render(results: Sequence[ProbeResult]) -> str:
    """One JSON object for each suite, each on one line."""
    return "".join(json_line(_result_json(result)) for result in results)


def _result_json(result: ProbeResult) -> dict[str, Any]:
    return {
        "format": PROBE_FORMAT,
        **{name: getattr(result, name) for name in ("suite", "verdict", "seed", "as_of", *_COUNTS)},
        "blind_spots": list(map(_blind_spot_json, result.blind_spots)),
        "brittle": list(map(_flipped_json, result.brittle)),
        "advice": list(map(_flipped_json, result.advice)),
        "paths": [row._asdict() for row in result.coverage],
        "exempt": [{"path": path, "because": reason} for path, reason in result.exempt],
        "wording_checks": list(result.wording_checks),
        "warnings": list(map(diagnostic_json, result.warnings)),
        "errors": list(map(diagnostic_json, result.errors)),
    }


def _blind_spot_json(spot: BlindSpot) -> dict[str, Any]:
    return {
        **spot._asdict(),
        "damage": [{**_change_json(change), "tried": tried, "erred": erred} for change, tried, erred in spot.damage],
        "suggestion": spot.suggestion and spot.suggestion._asdict(),
        "suspicion": spot.suspicion and spot.suspicion._asdict(),
    }


def _flipped_json(flipped: FlippedCheck) -> dict[str, Any]:
    return {
        "check": flipped.check,
        "file": display_path(flipped.file),
        "line": flipped.line,
        **_change_json(flipped.change),
        "was": flipped.was,
        "now": flipped.now,
    }


def _change_json(change: Change) -> dict[str, Any]:
    return {name: value for name, value in change._asdict().items() if value is not MISSING}
