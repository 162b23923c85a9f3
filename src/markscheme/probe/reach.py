"""What each check's verdict depends on, also through `let`s. Its messages and examples do not count."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from markscheme.engine.check.analysis import Analysis
from markscheme.model.paths import JsonPath
from markscheme.probe.paths import CALLS, OUTPUT, TEXT
from markscheme.syntax import nodes as n

_WORDING = frozenset({TEXT, "answer", "answer.raw", "answer.repaired", "answer.repairs", "steps.text"})
_WHOLE_ANSWER = frozenset({TEXT, "answer", "answer.raw", "answer.values", "steps"})


class Reach(NamedTuple):
    roots: frozenset[str]
    """Such as `output` and `expected`, however they are used."""
    parts: frozenset[str]
    """Such as `output.lines` and `answer.raw`; a root alone where it is used whole."""

    @property
    def sees_wording(self) -> bool:
        """Whether the check means to see how the JSON was written."""
        return bool(self.parts & _WORDING)

    @property
    def reads_json(self) -> bool:
        return OUTPUT in self.roots or bool(self.parts & {"answer.readable", "answer.values"})

    def may_see(self, path: JsonPath) -> bool:
        if path[0] == CALLS:
            return bool(self.parts & {"answer", CALLS})
        if self.parts & _WHOLE_ANSWER or "steps" in self.roots:
            return True
        if path[0] == TEXT or len(path) == 1:
            return path[0] in self.roots
        return bool(self.parts & {OUTPUT, f"{OUTPUT}.{path[1]}"})


def reach_of(check: n.Check | n.Rule, analysis: Analysis) -> Reach:
    parts = set(_parts(check, analysis))
    roots = {part.partition(".")[0] for part in parts}
    if "steps" in roots and "*.text" in parts:
        parts.add("steps.text")
    return Reach(frozenset(roots), frozenset(parts))


def _parts(check: n.Node, analysis: Analysis) -> Iterator[str]:
    pending, seen = [check], set()
    while pending:
        node = pending.pop()
        if node in seen or isinstance(node, n.Message | n.Example):
            continue
        seen.add(node)
        if isinstance(node, n.Field | n.Index) and (name := _key(node)) is not None:
            root = analysis.root(analysis.origin(node.base))
            yield f"{root or '*'}.{name}"
            pending += [] if root else [node.base]
        elif isinstance(node, n.Name):
            binding = analysis.bindings.get(node)
            if isinstance(binding, n.Let):
                pending.append(binding)
            elif root := analysis.root(node) or ("steps" if node.name == "step" else None):
                yield root
        else:
            # A `let` in a head is reached through its name, if anything but a message uses it.
            pending += [child for child in node.children() if not isinstance(child, n.Let)]


def _key(node: n.Field | n.Index) -> str | None:
    name = node.name if isinstance(node, n.Field) else getattr(node.index, "value", None)
    return name if type(name) is str else None
