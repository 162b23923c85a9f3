"""The arms that a loop goes through when its answers keep failing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

RETRY_ON = ("fatal", "risky", "missed")
"""The grades that force another attempt, unless `retry_on` is set."""


class LoopSettings(Protocol):
    """The part of an arm's config that shapes its loop."""

    @property
    def attempts(self) -> int: ...

    @property
    def escalate(self) -> str | None: ...


def escalation_chain(arms: Mapping[str, LoopSettings], name: str) -> list[str]:
    """Return the arm and those that it escalates to, in order. The list stops before an unknown or repeated arm."""
    names = [name]
    while (target := arms[names[-1]].escalate) is not None and target in arms and target not in names:
        names.append(target)
    return names


def attempt_arms(arms: Mapping[str, LoopSettings], name: str) -> list[str]:
    """Return the arm that makes each attempt, supposing that every attempt fails."""
    return [arm for arm in escalation_chain(arms, name) for _ in range(arms[arm].attempts)]


def with_escalation_targets(arms: Mapping[str, LoopSettings], names: Iterable[str]) -> list[str]:
    """Return these arms and every arm that they may escalate to."""
    return list(dict.fromkeys(arm for name in dict.fromkeys(names) for arm in escalation_chain(arms, name)))
