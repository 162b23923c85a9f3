"""Regexes that cost nothing until they are used."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache


def lazy_regex(pattern: str) -> Callable[[], re.Pattern[str]]:
    return cache(lambda: re.compile(pattern))
