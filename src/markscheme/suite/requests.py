"""What an arm would be asked for a case today, and its fingerprint."""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.text import read_bytes, read_text
from markscheme.suite.digests import digest

if TYPE_CHECKING:
    from markscheme.suite.loaded import LoadedSuite


class Request(NamedTuple):
    prompt: str | None
    parts: dict[str, str]
    """A hash of each thing that shapes the answer, so that a report can say which one changed."""

    @property
    def fingerprint(self) -> str:
        return digest(self.parts)


class Requests:
    def __init__(self, suite: LoadedSuite) -> None:
        self.suite = suite
        self._arm_parts = cache(self._parts_of)

    def request(self, arm: str, given: Any) -> Request:
        """The request for a case whose input is `given`."""
        path = self.suite.prompt_file(arm)
        prompt = _render(read_text(path), given, path) if path else None
        return Request(prompt, {"prompt": digest(given if prompt is None else prompt), **self._arm_parts(arm)})

    def _parts_of(self, name: str) -> dict[str, str]:
        arm = self.suite.arms.get(name)
        if arm is None:
            return {}
        files = [read_bytes(self.suite.resolve(path)).replace(b"\r\n", b"\n") for path in arm.depends_on]
        parts = {
            "model": arm.model_dump(include={"provider", "model"}, exclude_defaults=True),
            "parameters": arm.model_dump(
                include={"max_tokens", "max_completion_tokens", "parameters"}, exclude_defaults=True
            ),
            "files": [sha256(content).hexdigest() for content in files],
        }
        return {part: digest(value) for part, value in parts.items() if value}


@cache
def _template(text: str) -> Any:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True).from_string(text)


def _render(text: str, given: Any, path: str) -> str:
    try:
        return str(_template(text).render({"input": given, **(given if type(given) is dict else {})}))
    except MarkschemeError:
        raise
    except Exception as error:
        hint = "a prompt reads the fields of the case's input, and nothing else"
        raise fault(f"cannot fill in the prompt: {error}", hint, path, getattr(error, "lineno", 0)) from None
