"""Makes up a case's input with the shape that a prompt's template reads."""

from __future__ import annotations

from typing import Any

from jinja2 import Environment, TemplateSyntaxError, meta, nodes

from markscheme.files.text import read_text
from markscheme.model.paths import ANY_INDEX, JsonPath
from markscheme.store.starter import STARTER_WORDS
from markscheme.suite.chat_prompts import ChatPrompt, read_chat_prompt
from markscheme.suite.code_prompts import CodePrompt
from markscheme.suite.layout import split_prompt
from markscheme.suite.prompts import Prompt

_DICT_METHODS = ("items", "keys", "values", "get")
_NUMERIC_NODES = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Compare)

_Scope = dict[str, JsonPath]
"""The place in the input that each of a template's variables stands for."""


def read_prompt(reference: str) -> Prompt | ChatPrompt:
    """The prompt in a file, or in the constant that `app.py:NAME` names."""
    path, constant = split_prompt(reference)
    if constant:
        return CodePrompt(path, constant)
    prompt = Prompt(read_text(path), path, read_text)
    return read_chat_prompt(prompt, read_text) or prompt


def sample_input_for(prompt: Prompt | ChatPrompt) -> Any:
    """An input with a placeholder at every path that the prompt reads."""
    if isinstance(prompt, CodePrompt) and prompt.format_fields:
        paths = (field.replace("[", ".").replace("]", "") for field in prompt.format_fields)
        return make_sample_input([f"{{{{ {path} }}}}" for path in paths])
    templates = list(prompt.templates.values()) if isinstance(prompt, ChatPrompt) else [prompt]
    texts = []
    for template in templates:
        texts += [template.text, *map(read_text, template.included())]
    return make_sample_input(texts)


def make_sample_input(templates: list[str]) -> Any:
    """An input with a placeholder at every path that these Jinja templates read."""
    placeholders: dict[JsonPath, Any] = {}
    for text in templates:
        try:
            tree = Environment().parse(text)
            names = meta.find_undeclared_variables(tree)
        except TemplateSyntaxError:
            continue  # rendering the prompt reports it
        scope: _Scope = {name: (name,) for name in names}
        if "input" in scope:
            scope["input"] = ()
        _collect(tree, scope, placeholders)
    if not placeholders:
        return {}
    sample: Any = None
    for path, value in placeholders.items():
        sample = _insert(sample, path, value)
    return sample


def _collect(node: nodes.Node, scope: _Scope, placeholders: dict[JsonPath, Any]) -> None:
    """Add a placeholder for each path that a node reads, of the type that its use suggests."""
    if (path := _path_of(node, scope)) is not None:
        name = next((step for step in reversed(path) if type(step) is str), "input")
        placeholders.setdefault(path, f"{STARTER_WORDS}{name}")
        return
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        method = node.node
        children[0] = method.node  # a method's name is no field of the input
        if method.attr in _DICT_METHODS and (path := _path_of(method.node, scope)) is not None:
            placeholders[path] = {}
    elif isinstance(node, nodes.For) and (path := _path_of(node.iter, scope)) is not None:
        placeholders.setdefault((*path, ANY_INDEX), f"{STARTER_WORDS}item")
        if isinstance(node.target, nodes.Name):
            scope = {**scope, node.target.name: (*path, ANY_INDEX)}
    elif _takes_numbers(node):
        placeholders.update({path: 1 for child in children if (path := _path_of(child, scope))})
    for child in children:
        _collect(child, scope, placeholders)


def _takes_numbers(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Filter):
        return node.name in ("round", "abs")
    if not isinstance(node, _NUMERIC_NODES):
        return False
    return any(type(constant.value) in (int, float) for constant in node.find_all(nodes.Const))


def _path_of(node: nodes.Node, scope: _Scope) -> JsonPath | None:
    """The place in the input that an expression stands for, if it is a plain path."""
    if isinstance(node, nodes.Name):
        return scope.get(node.name)
    if isinstance(node, nodes.Getattr):
        step: str | int = node.attr
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        step = node.arg.value if type(node.arg.value) is str else ANY_INDEX
    else:
        return None
    parent = _path_of(node.node, scope)
    if parent is None:
        return None
    return (*parent, step)


def _insert(sample: Any, path: JsonPath, value: Any) -> Any:
    """The sample with `value` at `path`. A deeper use of a name wins over a plain one."""
    if not path:
        if isinstance(sample, dict | list):
            return sample
        return value
    step, rest = path[0], path[1:]
    if step == ANY_INDEX:
        item = sample[0] if isinstance(sample, list) else None
        return [_insert(item, rest, value)]
    if not isinstance(sample, dict):
        sample = {}
    return {**sample, step: _insert(sample.get(step), rest, value)}
