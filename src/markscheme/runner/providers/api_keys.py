"""Read API keys from the environment, and keep them out of files and messages."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from markscheme.runner.providers.base import arm_error
from markscheme.runner.providers.dialects import DIALECTS
from markscheme.suite.config import Arm
from markscheme.suite.loaded import LoadedSuite

_REDACTED = "[key]"
# A local server's stand-in key, such as "ollama" or "not-needed", is a word that an answer may well hold.
_MIN_KEY_LENGTH_IN_ANSWERS = 12
_MIN_KEY_LENGTH_IN_MESSAGES = 4


def read_api_key(suite: LoadedSuite, name: str) -> str | None:
    """Return an arm's API key, or None if it needs none. Raises MarkschemeError if it is unset or unusable."""
    variable = _key_variable(suite.arms[name])
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    shown = variable
    if variable != variable.upper() and len(variable) >= 20:
        # This may be a key, pasted in place of the variable's name.
        shown = "the variable that `api_key_env` names"
    if not key:
        hint = "set it in the environment, or rehearse without a key: grade run --mock"
        raise arm_error(suite, name, f"has no key: {shown} is not set", hint, "api_key_env")
    if not (key.isascii() and key.isprintable()):
        message = f"has a key that cannot be sent: {shown} holds a line break or a character outside ASCII"
        raise arm_error(suite, name, message, "copy the key again", "api_key_env")
    return key


def _key_variable(arm: Arm) -> str | None:
    """Return the variable that holds the arm's key. A provider's usual variable is used only for its own host."""
    dialect = DIALECTS.get(arm.provider or "")
    if arm.api_key_env or dialect is None:
        return arm.api_key_env
    url, own_url = urlsplit(arm.base_url or dialect.base_url), urlsplit(dialect.base_url)
    if url.scheme == own_url.scheme and url.netloc == own_url.netloc:
        return dialect.key_variable
    return None


class KeyRedactor:
    """Removes API keys from text. Servers quote a bad key back, and programs that fail print their environment."""

    def __init__(self, arms: Mapping[str, Arm]) -> None:
        variables = {arm.api_key_env for arm in arms.values()}
        variables.update(dialect.key_variable for dialect in DIALECTS.values())
        keys = {os.environ.get(variable, "").strip() for variable in variables if variable}
        # The longest first, in case one key contains another.
        self._keys = sorted(filter(None, keys), key=len, reverse=True)

    def redact_message(self, text: str) -> str:
        """Return an error message without any key."""
        return self._redact(text, _MIN_KEY_LENGTH_IN_MESSAGES)

    def redact_answer(self, value: Any) -> Any:
        """Return JSON data without any key in its strings."""
        if not self._keys:
            return value
        if type(value) is list:
            return [self.redact_answer(item) for item in value]
        if type(value) is dict:
            return {name: self.redact_answer(item) for name, item in value.items()}
        if type(value) is str:
            return self._redact(value, _MIN_KEY_LENGTH_IN_ANSWERS)
        return value

    def _redact(self, text: str, min_key_length: int) -> str:
        for key in self._keys:
            if len(key) >= min_key_length:
                text = text.replace(key, _REDACTED)
        return text
