"""`grade probe --format json`: one object for each suite, each on one line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from markscheme.diagnostics import display_path
from markscheme.engine.runtime.values import MISSING
from markscheme.probe.results import BlindSpot, Change, Flipped, Probe
from markscheme.report.json_report import diagnostic_json, json_line

PROBE_FORMAT = 1

_COUNTS = ("answers", "clean", "probed", "examples", "damaged", "noticed", "undecided", "rewrites")


def render(probes: Sequence[Probe]) -> str:
    return "".join(json_line(_as_json(probe)) for probe in probes)


def _as_json(probe: Probe) -> dict[str, Any]:
    return {
        "format": PROBE_FORMAT,
        **{name: getattr(probe, name) for name in ("suite", "verdict", "seed", "as_of", *_COUNTS)},
        "blind_spots": list(map(_blind_spot, probe.blind_spots)),
        "brittle": list(map(_flipped, probe.brittle)),
        "advice": list(map(_flipped, probe.advice)),
        "paths": [row._asdict() for row in probe.coverage],
        "exempt": [{"path": path, "because": reason} for path, reason in probe.exempt],
        "wording_checks": list(probe.wording_checks),
        "warnings": list(map(diagnostic_json, probe.warnings)),
        "errors": list(map(diagnostic_json, probe.faults)),
    }


def _blind_spot(spot: BlindSpot) -> dict[str, Any]:
    return {
        **spot._asdict(),
        "damage": [{**_change(u.change), "tried": u.tried, "erred": u.erred} for u in spot.damage],
        "suggestion": spot.suggestion and spot.suggestion._asdict(),
        "suspicion": spot.suspicion and spot.suspicion._asdict(),
    }


def _flipped(flipped: Flipped) -> dict[str, Any]:
    fields = {"check": flipped.check, "file": display_path(flipped.file), "line": flipped.line}
    return {**fields, **_change(flipped.change), "was": flipped.was, "now": flipped.now}


def _change(change: Change) -> dict[str, Any]:
    return {name: value for name, value in change._asdict().items() if value is not MISSING}
