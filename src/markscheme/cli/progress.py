"""A progress bar on standard error, for a terminal and only once the work proves long."""

from __future__ import annotations

import sys
from time import monotonic

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_CELLS = 24


class ProgressBar:
    def __init__(self) -> None:
        self._next = monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._drawn = False

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, total: int, remark: str = "") -> None:
        if monotonic() < self._next:
            return
        self._next, self._drawn = monotonic() + _REDRAW_SECONDS, True
        share = min(1.0, done / total) if total else 0.0
        filled = round(share * _CELLS)
        bar = "█" * filled + "░" * (_CELLS - filled)
        print(f"\r{bar} {share:4.0%} {remark}\x1b[K", end="", file=sys.stderr, flush=True)
