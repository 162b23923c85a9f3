import tomllib
from pathlib import Path

import pytest

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.syntax.parser import parse

CASES = tomllib.loads(Path(__file__).with_name("errors.toml").read_text(encoding="utf-8"))["case"]


def errors_of(text):
    with pytest.raises(MarkschemeError) as caught:
        parse(Source("a.checks", text))
    return caught.value


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("file") or case["require"])
def test_error_message(case, newline):
    text = case.get("file") or 'check "a" fatal\n  require ' + case["require"]
    errors = errors_of(text.replace("\n", newline)).diagnostics
    assert [f"{error.line}:{error.column}: {error.message} ({error.hint})" for error in errors] == case["errors"]


def test_errors_as_the_user_sees_them(golden):
    text = 'check "수량" FATAL\n  require true\n\nrule "b"\n  fatal "수량 {output.sku.lower()}" when output.late\n'
    golden("errors.txt", f"{errors_of(text)}\n")
