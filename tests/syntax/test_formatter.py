from pathlib import Path

import pytest

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.syntax import formatter

UNTIDY = Path(__file__).with_name("untidy.checks").read_text(encoding="utf-8")


def formatted(text):
    return formatter.format_source(Source("a.checks", text))


def test_every_construct(golden):
    golden("tidy.checks", formatted(UNTIDY))


def test_windows_line_ends_stay():
    assert formatted("\ufeff" + UNTIDY.replace("\n", "\r\n")) == formatted(UNTIDY).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ""),
        (" \n\n", ""),
        ("  # alone  ", "# alone\n"),
        ("let a=1 .b", "let a = 1 .b\n"),
        ("let\na\n=1\rlet b=\n2", "let a = 1\nlet b =\n  2\n"),
        ('check # why\n"a" fatal require\nb', 'check  # why\n  "a" fatal\n  require b\n'),
        ('let a="#" #b', 'let a = "#"  #b\n'),
        ("let a=b[\n:1 # c\n]", "let a = b[:1  # c\n]\n"),
        ('rule "a" fatal "{f(-b)}"\nwhen c', 'rule "a"\n  fatal "{f(-b)}"\n    when c\n'),
        ("let a=not(b)in[c]", "let a = not (b) in [c]\n"),
        ("let a=b[{c:1}.c:]", "let a = b[{c: 1}.c:]\n"),
        ('retire "a"\nbecause "b"', 'retire "a"\n  because "b"\n'),
    ],
)
def test_layout(before, after):
    assert formatted(before) == after


def test_a_file_with_errors_is_refused():
    with pytest.raises(MarkschemeError, match="never closed"):
        formatted("let a = (1")


@pytest.mark.parametrize("wrong", ["let a = 2  # b\n", "let a = 1\n", "let a =  # b\n"])
def test_a_layout_that_loses_something_is_never_returned(monkeypatch, wrong):
    monkeypatch.setattr(formatter._Writer, "write", lambda text: wrong)
    with pytest.raises(MarkschemeError, match="left as it is"):
        formatted("let a = 1 # b")
