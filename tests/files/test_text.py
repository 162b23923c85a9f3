"""Decoding text, above all the short texts that a statistical detector gets wrong."""

import pytest

from markscheme.files.options import ReadContext
from markscheme.files.text import decode


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "cp1252"),
        ("£5", "cp1252"),
        ("id,output\n1,€5 ±½\n", "cp1252"),
        ("ok", "utf-16-le"),
        ("B", "utf-16-le"),
        ("id,output\n1,你好\n", "utf-16-be"),
        ("ok", "utf-32"),
        ("id,output\n1,ok\n\0", "utf-8"),
    ],
)
def test_a_short_text_is_decoded_as_it_was_written(text, encoding):
    context = ReadContext()
    assert decode(text.encode(encoding), "a.txt", context) == text
    assert bool(context.warnings) == (encoding == "cp1252")
