"""When a loop tries again, and the arms that it goes through."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markscheme.suite.config import Arm

RETRY_ON = ("fatal", "risky", "missed")


def chain(arms: Mapping[str, Arm], name: str) -> list[str]:
    """The arm and those that it escalates to, in order. It ends before an unknown arm, or one that comes again."""
    names = [name]
    while (target := arms[names[-1]].escalate) is not None and target in arms and target not in names:
        names.append(target)
    return names


def attempt_arms(arms: Mapping[str, Arm], name: str) -> list[str]:
    """The arm that makes each attempt, if every one fails."""
    return [link for link in chain(arms, name) for _ in range(arms[link].attempts)]


def with_targets(arms: Mapping[str, Arm], names: Iterable[str]) -> list[str]:
    """Every arm that may be called to answer for these."""
    return list(dict.fromkeys(link for name in dict.fromkeys(names) for link in chain(arms, name)))
