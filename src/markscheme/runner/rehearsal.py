"""The same suite with other settings, or with mock arms and a scratch store."""

from __future__ import annotations

import os
from collections.abc import Collection
from copy import copy
from typing import Any

from markscheme.suite.config import Arm, Budget, Config
from markscheme.suite.loaded import LoadedSuite

MOCK_ARM = "mock"


def with_arms(suite: LoadedSuite, arms: dict[str, Arm], **settings: Any) -> LoadedSuite:
    other = copy(suite)
    vars(other).pop("requests", None)
    other.config = (suite.config or Config()).model_copy(update={"arms": arms, **settings})
    other.arms = arms
    return other


def with_repeats(suite: LoadedSuite, repeats: int | None) -> LoadedSuite:
    if repeats is None:
        return suite
    other = with_arms(suite, dict(suite.arms))
    other.requests.asked_repeats = repeats
    return other


def rehearsal(
    suite: LoadedSuite, folder: str, cap: float | None = None, also: Collection[str] = (), **changes: Any
) -> LoadedSuite:
    """Every arm that would be called, or that `also` names, is a mock, and all that a run writes goes to `folder`.

    The provider is part of a request's fingerprint, so these answers could never pass for a real arm's.
    """
    live = {name: arm for name, arm in suite.arms.items() if arm.provider or name in also}
    live = live or dict(suite.arms) or {name: Arm() for name in also or [MOCK_ARM]}
    update = {"provider": "mock", "price": None, **changes}
    if not any(arm.gate for arm in live.values()):
        update["gate"] = True
    arms = {name: arm.model_copy(update=update) for name, arm in live.items()}
    other = with_arms(suite, arms, budget=Budget(cap=cap))
    other.references = copy(suite.references)
    other.references.boundaries = [*suite.references.boundaries, os.path.realpath(folder)]
    other.store, other.ledger = os.path.join(folder, "answers"), os.path.join(folder, "ledger.jsonl")
    return other
