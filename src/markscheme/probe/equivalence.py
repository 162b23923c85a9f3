"""Whether a change may leave an answer as right as it was. Such a change is not damage."""

from __future__ import annotations

from typing import Any

from markscheme.engine.functions.appears import appears_in
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import BadArgument, GraderFault
from markscheme.engine.runtime.values import equal
from markscheme.probe.paths import is_container
from markscheme.probe.seeds import Seed


def stands_in(value: Any, text: str) -> bool:
    try:
        return type(value) in (str, int, float) and appears_in(value, text)
    except (BadArgument, GraderFault):
        return False


def alike(a: Any, b: Any) -> bool:
    """Equal, but for letter case, spacing, or quotes around a number."""
    if type(a) is str and type(b) is str:
        return fold(a).strip() == fold(b).strip()
    text, other = (a, b) if type(a) is str else (b, a)
    if type(text) is str and type(other) in (int, float):
        return len(text) < 30 and not any(map(str.isalpha, text)) and stands_in(other, text)
    return equal(a, b)


def key_allows_both(specimen: Seed, old: Any, new: Any) -> bool:
    """The key lists the two side by side, as it does for a choice of right answers."""
    return any(
        type(options) is list and all(any(alike(value, option) for option in options) for value in (old, new))
        for _, options in specimen.key
    )


def key_prefers(specimen: Seed, old: Any, new: Any) -> bool:
    """The change may mend a mistake that the checks let through."""
    return _in_key(specimen, new) and not _in_key(specimen, old)


def input_allows(specimen: Seed, old: Any, new: Any) -> bool:
    """The new value comes from the input, and the key does not say that the old one is meant."""
    return stands_in(new, specimen.input_text) and not _in_key(specimen, old)


def same_question(a: Seed, b: Seed) -> bool:
    """Whether the answer to one may well be right for the other."""
    shared = [root for root in ("input", "expected") if root in a.given and root in b.given]
    return a.case is b.case or any(equal(a.given[root], b.given[root]) for root in shared)


def _in_key(specimen: Seed, value: Any) -> bool:
    return any(alike(value, wanted) for _, wanted in specimen.key if not is_container(wanted))
