import random
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from markscheme.diagnostics import Source
from markscheme.syntax.canonical import canonical
from markscheme.syntax.formatter import comments, format_source
from markscheme.syntax.lexer import tokenize
from markscheme.syntax.parser import parse, parse_leniently
from markscheme.syntax.tables import load_tables

SAMPLE = Source("a.checks", Path(__file__).with_name("untidy.checks").read_text(encoding="utf-8"))
STATEMENTS = [[token.text for token in tokenize(s.span.text)[:-1]] for s in parse(SAMPLE).statements]
PIECES = [*load_tables().literals, *"\"'\\#!?&;`“\0\n1x", '"""', '"{"', '"{a}"', "1e", "lambda"]
GAPS = [" "] * 12 + ["\n", "\n\n\n   ", "\t", "\r\n", "\r", "\u00a0", "\ufeff", " # a\n", "\n  #b \n\n# c\n ", "#\n"]


def assert_rejected_or_formatted(text):
    """The text is refused with errors that point into it, or it formats to a fixed point that says the same."""
    source = Source("a.checks", text)
    file, errors = parse_leniently(source)
    for error in errors:
        assert 1 <= error.line <= text.count("\n") + 1, text
        assert "``" not in error.render().partition("\n")[0] or "`" in text, text
    if not errors:
        tidy = source._replace(text=format_source(source))
        assert (canonical(parse(tidy)), comments(tidy.text)) == (canonical(file), comments(text)), text
        assert format_source(tidy) == tidy.text, text
    return not errors


@given(st.sampled_from(["", "let a = ", 'rule "a" fatal "']), st.text())
def test_any_text_is_rejected_or_formatted(opening, text):
    assert_rejected_or_formatted(opening + text)


def test_every_prefix_of_a_statement_is_rejected_or_formatted():
    for words in STATEMENTS:
        text = " ".join(words)
        assert [assert_rejected_or_formatted(text[:end]) for end in range(len(text) + 1)][-1]


def test_damaged_statements():
    rng = random.Random(1)
    parsed = 0
    for _ in range(2000):
        words = [*rng.choice(STATEMENTS), *rng.choice(STATEMENTS[:8])]
        index = rng.randrange(len(words))
        words[index : index + rng.randrange(3)] = rng.choices(PIECES, k=rng.randrange(3))
        parsed += assert_rejected_or_formatted(rng.choice([" ", "\n"]).join(words))
    assert 100 < parsed < 1900


def test_any_spacing_and_comments():
    rng = random.Random(2)
    for _ in range(200):
        words = [word for statement in rng.sample(STATEMENTS, 3) for word in statement]
        assert assert_rejected_or_formatted("".join(rng.choice(GAPS) + word for word in [*words, ""]))
