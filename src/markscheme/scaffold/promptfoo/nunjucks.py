"""Fill in a template as promptfoo's Nunjucks would, for the part of that language that Jinja shares."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.scaffold.promptfoo.config import NotCarried

_SHARED_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem, nodes.Filter),
    *(nodes.For, nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.Not, nodes.And, nodes.Or),
)
_SHARED_FILTERS = ("lower", "upper", "trim", "join", "default", "length", "replace", "first", "last", "safe", "dump")
_RUNTIME_NAMES = ("env", "_conversation")
_TAG = re.compile(r"\{[{%#]")
# promptfoo takes a text with such a line as it stands.
_UNCLOSED_TAG = re.compile(r"\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", re.MULTILINE)


def javascript_text(value: Any) -> str:
    """A JSON value as JavaScript's `String` writes it."""
    if type(value) is list:
        return ",".join(map(_printed, value))
    if type(value) is dict:
        return "[object Object]"
    if type(value) is float and value.is_integer():
        return str(int(value))
    if value is None or type(value) is bool:
        return dumps(value)
    return str(value)


def is_taken_literally(text: str) -> bool:
    """Whether promptfoo leaves the tags in a prompt or a variable unfilled, because one is not closed on its line."""
    return bool(_UNCLOSED_TAG.search(text)) and "endraw" not in text


def fill(text: str, variables: Row) -> str:
    """The filled-in text. Raises NotCarried where Nunjucks might give another."""
    if not _TAG.search(text):
        return text
    template, names = _compile(text)
    for name in _RUNTIME_NAMES:
        if name in names and name not in variables:
            raise NotCarried(f"it reads `{name}`, which exists only while promptfoo runs")
    if re.search(r"\b(if|or)\b", text) and any(variables.get(name) in ([], {}) for name in names):
        raise NotCarried("it may test an empty list, which is true in Nunjucks and false in Jinja")
    try:
        return template.render(variables)
    except Exception as error:  # a filter may raise anything
        raise NotCarried(f"it cannot be filled in: {error}") from None


def _printed(value: Any) -> str:
    if value is None:
        return ""
    return javascript_text(value)


class _Nunjucks(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict:
            return obj.get(attribute, self.undefined())
        if attribute == "length" and type(obj) in (str, list):
            return len(obj)
        return super().getattr(obj, attribute)


@lru_cache(maxsize=256)
def _compile(text: str) -> tuple[jinja2.Template, set[str]]:
    """The template, and the names that it reads."""
    environment = _Nunjucks(undefined=jinja2.ChainableUndefined, keep_trailing_newline=True, finalize=_printed)
    environment.filters["dump"] = dumps
    try:
        tree = environment.parse(text)
        for node in tree.find_all(nodes.Node):
            if isinstance(node, nodes.Filter) and node.name not in _SHARED_FILTERS:
                raise NotCarried(f"it uses the filter `{node.name}`, which Jinja may lack or apply differently")
            if not isinstance(node, _SHARED_NODES):
                raise NotCarried(f"line {node.lineno} of its template may mean something else in Jinja")
        return environment.from_string(text), {node.name for node in tree.find_all(nodes.Name)}
    except (jinja2.TemplateSyntaxError, RecursionError) as error:
        raise NotCarried(f"its template is not valid Jinja: {error}") from None
