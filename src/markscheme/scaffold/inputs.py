"""A case's input with the shape that a prompt reads."""

from __future__ import annotations

from typing import Any

from jinja2 import Environment, TemplateSyntaxError, meta, nodes

from markscheme.store.starter import STARTER_WORDS

Path = tuple[str | int, ...]
_METHODS_OF_OBJECTS = ("items", "keys", "values", "get")
_NUMERIC = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Compare)


def sample_input(templates: list[str]) -> Any:
    found: dict[Path, Any] = {}
    for text in templates:
        try:
            tree = Environment().parse(text)
            names = meta.find_undeclared_variables(tree)
        except TemplateSyntaxError:
            continue  # filling it in says what is wrong
        _visit(tree, {name: () if name == "input" else (name,) for name in names}, found)
    sample: Any = None if found else {}
    for path, value in found.items():
        sample = _placed(sample, path, value)
    return sample


def _visit(node: nodes.Node, scope: dict[str, Path], found: dict[Path, Any]) -> None:
    if (path := _path_of(node, scope)) is not None:
        found.setdefault(path, f"{STARTER_WORDS}{next((step for step in path[::-1] if type(step) is str), 'input')}")
        return
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        children[0] = node.node.node
        if node.node.attr in _METHODS_OF_OBJECTS and (path := _path_of(children[0], scope)) is not None:
            found[path] = {}
    elif isinstance(node, nodes.For) and (path := _path_of(node.iter, scope)) is not None:
        found.setdefault((*path, 0), f"{STARTER_WORDS}item")
        scope = {**scope, node.target.name: (*path, 0)} if isinstance(node.target, nodes.Name) else scope
    elif _takes_numbers(node):
        found.update({path: 1 for child in children if (path := _path_of(child, scope))})
    for child in children:
        _visit(child, scope, found)


def _takes_numbers(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Filter):
        return node.name in ("round", "abs")
    return isinstance(node, _NUMERIC) and any(type(const.value) in (int, float) for const in node.find_all(nodes.Const))


def _path_of(node: nodes.Node, scope: dict[str, Path]) -> Path | None:
    if isinstance(node, nodes.Name):
        return scope.get(node.name)
    if isinstance(node, nodes.Getattr):
        step: str | int = node.attr
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        step = node.arg.value if type(node.arg.value) is str else 0
    else:
        return None
    parent = _path_of(node.node, scope)
    return None if parent is None else (*parent, step)


def _placed(sample: Any, path: Path, value: Any) -> Any:
    """A deeper use of a name wins over a plain one."""
    if not path:
        return sample if isinstance(sample, dict | list) else value
    if path[0] == 0:
        return [_placed(sample[0] if isinstance(sample, list) else None, path[1:], value)]
    fields = sample if isinstance(sample, dict) else {}
    return {**fields, path[0]: _placed(fields.get(path[0]), path[1:], value)}
