"""Copy a suite with the settings that `--repeats` and `--mock` override."""

from __future__ import annotations

import os
from collections.abc import Collection
from copy import copy
from typing import Any

from markscheme.suite.config import Arm, Budget, Config
from markscheme.suite.loaded import LoadedSuite

_DEFAULT_MOCK_ARM = "mock"


def with_repeats(suite: LoadedSuite, repeats: int | None) -> LoadedSuite:
    """Return a copy of the suite that asks for `repeats` answers to each case, or the suite itself for None."""
    if repeats is None:
        return suite
    changed = _with_arms(suite, dict(suite.arms))
    changed.requests.asked_repeats = repeats
    return changed


def with_mock_arms(
    suite: LoadedSuite, folder: str, cap: float | None = None, extra_arms: Collection[str] = (), **arm_settings: Any
) -> LoadedSuite:
    """Return a copy of the suite whose arms are mocks, and whose store and ledger are in `folder`.

    It has the arms with a provider, and those in `extra_arms`. The provider is part of a request's fingerprint,
    so a mock's answers can never pass for a real arm's.
    """
    arms = {name: arm for name, arm in suite.arms.items() if arm.provider or name in extra_arms}
    if not arms:
        arms = dict(suite.arms)
    if not arms:
        arms = {name: Arm() for name in extra_arms or [_DEFAULT_MOCK_ARM]}
    update: dict[str, Any] = {"provider": "mock", "price": None, **arm_settings}
    if not any(arm.gate for arm in arms.values()):
        update["gate"] = True
    mocks = {name: arm._replace(**update) for name, arm in arms.items()}

    changed = _with_arms(suite, mocks, budget=Budget(cap=cap))
    changed.references = copy(suite.references)
    changed.references.boundaries = [*suite.references.boundaries, os.path.realpath(folder)]
    changed.store = os.path.join(folder, "answers")
    changed.ledger = os.path.join(folder, "ledger.jsonl")
    return changed


def _with_arms(suite: LoadedSuite, arms: dict[str, Arm], **settings: Any) -> LoadedSuite:
    changed = copy(suite)
    # `requests` is a cached property, which was built from the old arms.
    vars(changed).pop("requests", None)
    changed.config = (suite.config or Config())._replace(arms=arms, **settings)
    changed.arms = arms
    return changed
