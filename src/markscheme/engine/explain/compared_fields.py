"""Words for an item of `fields`: where it is, what was given and what was wanted."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.engine.explain.comparisons import describe_unequal
from markscheme.engine.explain.display import show, source
from markscheme.engine.functions.matching import Steps, locate_fields
from markscheme.engine.runtime.undecided import Frame
from markscheme.model.measures import DROPPED, INVENTED, WRONG
from markscheme.model.paths import JsonPath, spell_path
from markscheme.syntax import nodes as n

_GOT, _WANT = 0, 1


class FieldDescription(NamedTuple):
    """A line about one field, and where the field is."""

    line: str
    path: JsonPath
    """Inside `got`. For a field of a dropped list item, it is the list's."""


def describe_field(field: dict[str, Any], call: n.Call, got: n.Expr, want: n.Expr, frame: Frame) -> FieldDescription:
    """Describe an item of `call`, which is `fields(got, want)` and was evaluated in `frame`."""
    items = frame[call]
    key = call, "steps"
    if key not in frame or frame[key][0] is not items:  # pairing long lists again for each finding would be slow
        frame[key] = items, dict(zip(map(id, items), locate_fields(frame[got], frame[want]), strict=True))
    steps = frame[key][1][id(field)]
    path = _path_in(_GOT, steps)
    given, wanted = spell_path(path, _name(got)), spell_path(_path_in(_WANT, steps), _name(want))
    if field["outcome"] == WRONG:
        line, _ = describe_unequal(field["got"], field["want"], given, wanted)
    elif field["outcome"] == DROPPED:
        line = f"dropped {wanted}, which is {show(field['want'])}"
    elif field["outcome"] == INVENTED:
        line = f"invented {given}, which is {show(field['got'])}"
    else:
        line = f"{given} is {show(field['got'])}, and so is {wanted}"
    return FieldDescription(line, path)


def _path_in(side: int, steps: Steps) -> JsonPath:
    """The path on one side, as far as that side goes."""
    path = []
    for step in steps:
        if (key := step[side]) is None:
            break
        path.append(key)
    return tuple(path)


def _name(node: n.Expr) -> str:
    """An argument's source, in a form that a path can follow."""
    if isinstance(node, n.Name | n.Field | n.Index | n.Call):
        return source(node)
    return f"({source(node)})"
