"""Different cases that would be sent the very same text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.runner.providers.base import ProviderRequest
from markscheme.suite.loaded import LoadedSuite

_OTHER_PLACEHOLDER = re.compile(r"\$?\{(\w+)\}|\$(\w+)")


def same_prompts(suite: LoadedSuite, arm: str, questions: Iterable[ProviderRequest]) -> list[Diagnostic]:
    """A warning. Raises MarkschemeError when the cause is plain: a field written in another template language."""
    first: dict[tuple[str | None, str | None], ProviderRequest] = {}
    for question in questions:
        other = first.setdefault((question.request.prompt, question.request.system), question)
        if question.request.prompt is not None and other.input != question.input:
            return _about(suite, arm, other, question)
    return []


def _about(suite: LoadedSuite, arm: str, one: ProviderRequest, other: ProviderRequest) -> list[Diagnostic]:
    message = f"the cases {one.id} and {other.id} have different inputs, and get the same prompt"
    given = [{"input": q.input, **(q.input if type(q.input) is dict else {})} for q in (one, other)]
    differing = [name for name in given[0] | given[1] if given[0].get(name) != given[1].get(name)]
    path = suite.prompt_file(arm) or suite.label
    is_given_input = suite.arms[arm].function is not None
    for found in _OTHER_PLACEHOLDER.finditer(f"{one.text}\n{one.request.system or ''}"):
        if (name := found[1] or found[2]) in differing:
            diagnostic = Diagnostic(message, f"{found[0]} is not filled in; write {{{{ {name} }}}}", path)
            if is_given_input:
                return [diagnostic]
            raise MarkschemeError(diagnostic)
    hint = f"write {{{{ {differing[-1]} }}}} where it belongs in the prompt"
    return [] if is_given_input else [Diagnostic(message, hint, path)]
