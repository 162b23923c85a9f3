"""A schema's regexes, when they need lookaround or backreferences and so may never finish.

Left alone, jsonschema-rs counts a search that it gave up on as a mismatch, which is a verdict.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from markscheme.engine.functions.arguments import shown
from markscheme.engine.functions.registry import GraderFault

MAX_BACKTRACKS = 2**20
_MAX_STEPS = 2**31  # each backtrack may read the whole text again

# The validator takes any exception from a keyword as a mismatch, so faults leave by this way.
pattern_faults: ContextVar[list[GraderFault]] = ContextVar("pattern_faults")


class PatternKeyword:
    """The `pattern` keyword, noting each search that was given up."""

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None:
        self.pattern = value
        _searcher(value, MAX_BACKTRACKS)

    def validate(self, instance: Any) -> None:
        try:
            if type(instance) is str and not _found(self.pattern, instance):
                raise ValueError(f'{shown(instance)} does not match "{self.pattern}"')
        except GraderFault as fault:
            pattern_faults.get().append(fault)


def key_patterns(schemas: list[Any]) -> set[str]:
    groups = (node.get("patternProperties") for node in _objects(schemas))
    return {pattern for group in groups if type(group) is dict for pattern in group}


def try_keys(patterns: set[str], value: Any) -> None:
    """Raise if `patternProperties` could give up on one of the value's keys."""
    for key in {key for node in _objects(value) for key in node}:
        for pattern in patterns:
            _found(pattern, key)


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    for node in pending:
        if type(node) is dict:
            yield node
            pending += node.values()
        elif type(node) is list:
            pending += node


def _found(pattern: str, text: str) -> bool:
    searcher = _searcher(pattern, min(MAX_BACKTRACKS, _MAX_STEPS >> len(text).bit_length()))
    error = next(searcher.iter_errors(text), None)
    if error is not None and type(error.kind).__name__ != "Pattern":
        raise GraderFault(
            f"the schema's pattern {shown(pattern)} ran out of time on a text of {len(text):,} characters; "
            "anchor it, or take out a repeat inside a repeat"
        )
    return error is None


@lru_cache(maxsize=256)
def _searcher(pattern: str, backtracks: int) -> Any:
    import jsonschema_rs

    options = jsonschema_rs.FancyRegexOptions(backtrack_limit=backtracks)
    return jsonschema_rs.validator_for({"pattern": pattern}, pattern_options=options)
