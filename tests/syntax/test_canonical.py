from pathlib import Path

import pytest

from markscheme.diagnostics import Source
from markscheme.syntax import nodes
from markscheme.syntax.canonical import _SHAPES, canonical
from markscheme.syntax.parser import parse, parse_expression

HERE = Path(__file__).parent
SAMPLE = (HERE / "untidy.checks").read_text(encoding="utf-8")


def spelled(text):
    return canonical(parse(Source("a.checks", text)))


def test_the_spelling_is_frozen():
    # Not a golden file: users' locks hold hashes of this spelling, so it is never regenerated.
    statements = parse(Source("a.checks", SAMPLE)).statements
    assert list(map(canonical, statements)) == (HERE / "canonical.txt").read_text(encoding="utf-8").split("\n\n")[:-1]
    assert spelled('use "a" use "b"') == '(file [(use "a") (use "b")])'


def test_every_field_of_every_node_is_spelled_and_frozen():
    kinds = {kind for kind in vars(nodes).values() if isinstance(kind, type) and issubclass(kind, nodes.Node)}
    seen = {type(node) for statement in parse(Source("a", SAMPLE)).statements for node in statement.walk()}
    assert seen == kinds - {nodes.Node, nodes.Expr}
    for kind in seen:
        assert _SHAPES[kind][1:] == kind.__match_args__[1:]


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("require ", "require\u00a0\u3000\t"),
        lambda text: text.replace("'Graz'", '("\\x47raz") # moved\n').replace("1_000", "1000"),
    ],
)
def test_spacing_and_quoting_do_not_change_the_canonical_text(retype):
    assert spelled(retype(SAMPLE)) == spelled(SAMPLE)


def test_different_meanings_have_different_canonical_texts():
    texts = ["1", "1.0", '"1"', "true", '"true"', "null", "a", '"a"', '["a", "b"]', """['a") (value "b']""", r'"\\"']
    texts += ["a[1:]", "a[:1]", "a[::1]", "a - b - c", "a - (b - c)", "a < b < c", "(a < b) < c", "9" * 5000]
    assert len({canonical(parse_expression(Source("a", text))) for text in texts}) == len(texts)
