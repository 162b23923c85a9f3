"""The placeholder case and arm that `grade init` writes, and that real ones later replace."""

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
    """Whether this is the placeholder case, unedited."""
    return case.keys() == {"id", "input"} and case["id"] == STARTER_ID and _is_made_up(case["input"])


def _is_made_up(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_made_up, value.values()))
    if isinstance(value, list):
        return all(map(_is_made_up, value))
    if isinstance(value, str):
        return value.startswith(STARTER_WORDS) or value == STARTER_QUESTION
    return bool(value == 1)
