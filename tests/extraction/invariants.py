"""What holds for every reading. The property tests and the fuzzer share it."""

import contextlib

from markscheme.extraction.read import read, visible_text
from markscheme.model.json_text import dumps, loads


def is_part(part, whole):
    """Whether `part` holds nothing that `whole` does not."""
    if type(part) is not type(whole):
        return False
    if isinstance(part, dict):
        return all(key in whole and is_part(item, whole[key]) for key, item in part.items())
    if isinstance(part, list):
        return len(part) <= len(whole) and all(map(is_part, part, whole))
    return part == whole


def check_any_text(raw, finish):
    got = read(raw, finish)
    assert visible_text(raw) in raw
    assert (got.open_path is not None) == (got.readable and bool(got.cut))
    assert bool(got.problem) == (not got.readable or bool(got.cut))
    if not got.readable:
        assert got.value is None and not got.repairs
        assert got.cut in ([], ["output"])
        return got
    assert any(value is got.value for value in got.values)
    assert 0 <= got.span[0] < got.span[1] <= len(raw)
    dumps(got.value).encode()
    is_strict = False
    with contextlib.suppress(ValueError):
        assert loads(raw) == got.value
        is_strict = True
    assert got.repaired != is_strict
    assert not is_strict or visible_text(raw) == raw
    if got.open_path is not None:
        container = got.value
        for step in got.open_path:
            container = container[step]
        assert isinstance(container, dict | list) and (container or not got.open_path)
    return got


def check_cut(text, whole, end, lead=""):
    """A list or object spelled `text`, cut at `end`, invents nothing and is never clean when tokens ran out."""
    for finish in (None, "length"):
        got = check_any_text(lead + text[:end], finish)
        assert got.readable, lead + text[:end]
        assert is_part(got.value, whole), lead + text[:end]
    assert got.cut or all(item == whole[key] for key, item in got.value.items())
