"""What `grade init` makes up so that a first run works, and which gives way to the real thing."""

from __future__ import annotations

from typing import Any

from markscheme.model.answer import Row

STARTER_ID = "example-1"
STARTER_QUESTION = "What is the capital of Portugal?"
STARTER_WORDS = "an example "
MOCK_ARM = """\
# Offline and free: its answers are made up. Remove it once a real arm is here.
[arms.mock]
provider = "mock"
"""


def is_starter(case: Row) -> bool:
    """Once it is edited, the case is the user's own."""
    return case.keys() == {"id", "input"} and case["id"] == STARTER_ID and _is_made_up(case["input"])


def _is_made_up(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_made_up, value.values() if isinstance(value, dict) else value))
    return value.startswith(STARTER_WORDS) or value == STARTER_QUESTION if type(value) is str else bool(value == 1)
