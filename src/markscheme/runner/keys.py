"""API keys: where each comes from, and keeping them out of files and messages."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import urlsplit

from markscheme.runner.faults import arm_fault
from markscheme.runner.providers.dialects import DIALECTS
from markscheme.suite.config import Arm
from markscheme.suite.loaded import LoadedSuite

HIDDEN = "[key]"

# A local server's stand-in, such as "ollama" or "not-needed", is a word that an answer may well hold.
_SHORTEST_IN_ANSWERS = 12
_SHORTEST_IN_MESSAGES = 4


def key_variable(arm: Arm) -> str | None:
    """The provider's usual variable is read only for the provider's own host."""
    dialect = DIALECTS.get(arm.provider or "")
    if arm.api_key_env or dialect is None:
        return arm.api_key_env
    is_own_host = urlsplit(arm.base_url or dialect.base_url)[:2] == urlsplit(dialect.base_url)[:2]
    return dialect.key_variable if is_own_host else None


def key_of(suite: LoadedSuite, name: str) -> str | None:
    variable = key_variable(suite.arms[name])
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    # A key pasted in place of the variable's name must not be repeated.
    shown = variable if variable == variable.upper() or len(variable) < 20 else "the variable that `api_key_env` names"
    if not key:
        hint = "set it in the environment, or rehearse without a key: grade run --mock"
        raise arm_fault(suite, name, f"has no key: {shown} is not set", hint, "api_key_env")
    if not (key.isascii() and key.isprintable()):
        message = f"has a key that cannot be sent: {shown} holds a line break or a character outside ASCII"
        raise arm_fault(suite, name, message, "copy the key again", "api_key_env")
    return key


class Secrets:
    """Servers quote a bad key back, and programs print their environment when they fail."""

    def __init__(self, suite: LoadedSuite) -> None:
        variables = {arm.api_key_env for arm in suite.arms.values()} | {d.key_variable for d in DIALECTS.values()}
        keys = {os.environ.get(variable, "").strip() for variable in variables if variable}
        self._keys = sorted((key for key in keys if len(key) >= _SHORTEST_IN_MESSAGES), key=len, reverse=True)

    def out_of_message(self, text: str) -> str:
        return self._without(text, 0)

    def out_of_answer(self, value: Any) -> Any:
        if not self._keys:
            return value
        if type(value) is list:
            return list(map(self.out_of_answer, value))
        if type(value) is dict:
            return {name: self.out_of_answer(item) for name, item in value.items()}
        return self._without(value, _SHORTEST_IN_ANSWERS) if type(value) is str else value

    def _without(self, text: str, shortest: int) -> str:
        for key in self._keys:
            text = text.replace(key, HIDDEN) if len(key) >= shortest else text
        return text
