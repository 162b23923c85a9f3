"""The field names that a suite's prompts and checks use. A table's columns take these spellings."""

from __future__ import annotations

import re

from markscheme.syntax import nodes as n

_PROMPT_TAG = re.compile(r"\{#.*?#\}|\{[{%]([^{}]*)\}", re.DOTALL)
_PROMPT_NAME = re.compile(r"""(\w+)|"([^"\n]*)"|'([^'\n]*)'""")


def names_in_prompt(prompt: str) -> list[str]:
    """The words and quoted keys inside a prompt's `{{ }}` and `{% %}` tags, leaving out its comments."""
    return ["".join(groups) for code in _PROMPT_TAG.findall(prompt) for groups in _PROMPT_NAME.findall(code)]


def names_in_checks(tree: n.File) -> list[str]:
    """The names that a check file reads as `x.name` or `x["name"]`, in the order in which they are written.

    Members of `output` are left out, since the model spells those.
    """
    found: list[tuple[int, str]] = []
    for statement in tree.statements:
        for node in statement.walk():
            match node:
                case n.Field(base=base, name=name) | n.Index(base=base, index=n.Literal(value=str(name))):
                    if not (isinstance(base, n.Name | n.Field) and base.name == "output"):
                        found.append((node.span.end, name))
    return [name for _, name in sorted(found)]
