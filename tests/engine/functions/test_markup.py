import pytest

from markscheme.engine.functions.markup import tag, tags
from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.values import MISSING


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("<ab>1</ab> <AB\n sure='x > y' n=2>\n2 < 3 &amp; <b>\n</ab >", "\n2 < 3 &amp; <b>\n"),
        ('<ab why="1 < 2">x</ab></ab>', "x"),
        ("I use <ab> for it: <ab>x</ab>", "x"),
        ("<ab>x<ab>y</ab>z</ab>", "x<ab>y</ab>z"),
        ("<ab>x</ab><ab />", ""),
        ("<ab>x</ab> It is in `<ab>`, or in <ab> tags.", "x"),
        ("<ab>write `<ab>` here</ab>", "write `<ab>` here"),
        ("<ab>x</ab> No: <", MISSING),
        *((f"<ab>x</ab> No: {cut}", MISSING) for cut in ("<a", "<ab", '<ab n="', "<ab>", "<ab>y</a", "<ab>y</ab")),
        ("<abc>x</abc> <ab-c>x</ab-c> <ab:c>x</ab:c> x</ab>", MISSING),
    ],
)
def test_tag(text, wanted):
    assert tag(text, "ab") == wanted


def test_tags():
    assert tags("In <q> tags, or `<q>`: <q>1</q><r><q n='2'>2</q></r><q/>", "q") == ["1", "2", ""]
    assert tags("none", "q") == []


@pytest.mark.parametrize("text", ["<q>1</q><q>2", "<q>1 <q>2</q>", "<q>1</q><q", "<q>1</q><q>`2"])
def test_tags_gives_no_list_that_lacks_one(text):
    with pytest.raises(BadArgument, match="never closes"):
        tags(text, "q")


def test_a_name_with_brackets_is_refused():
    with pytest.raises(BadArgument, match="bare name"):
        tag("<q>1</q>", "<q>")
