import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markscheme.engine.functions import appears
from markscheme.engine.functions.appears import appears_in, find_closest
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import GraderError

FOUND = [
    ("40517", "#40517."),
    ("40517", "ORD40517"),
    ("40517", "ORD-40517"),
    ("40517", "order_40517"),
    ("40517", "번호40517번"),
    ("40517", "４０５１７"),
    ("40517", "ids 40517,40518"),
    ("750", "2,750 or 750"),
    ("2", "[1,2]"),
    ("5", "3-5"),
    ("2031", "9/4/2031"),
    ("2,750", "$2,750, then"),
    ("-8", "it is −8"),
    ("Late  Fee", "a LATE\nfee!"),
    ("don't", "I don’t"),
    ("customer", "the customer's"),
    ("hôtel", "l’ho\u0302tel"),
    ("strasse", "Straße"),
    ("refund", "re\xadfund"),
    ("환불", "환불해주세요"),
    ("返金", "全額返金します"),
    ("tea", "喝tea吧"),
    ("น้ำ", "ดื่มน้ำเย็น"),
    ("c++", "use c++17"),
    ("an", "banana, an apple"),
    ("a a", "aa a a"),
    (2750.5, "$2,750.50"),
    (5, "5.0"),
    (1e23, "1" + "0" * 23),
]
NOT_FOUND = [
    ("4051", "40517"),
    ("0517", "40517"),
    ("750", "2,750"),
    ("2", "2,750"),
    ("19", "19.50"),
    ("50", "19.50"),
    ("5", ".5"),
    ("3", "3/4"),
    ("8", "it is -8"),
    ("$8", "-$8"),
    ("1", "1e3"),
    ("CUP-1", "CUP-12"),
    ("ate", "late"),
    ("can", "I can't"),
    ("caf", "café"),
    ("кот", "котел"),
    ("कम", "कमी"),
    ("405", "번호40517번"),
    ("", "anything"),
    (" \u200b", "a b"),
    (19, "19.50"),
    (8, "-8"),
]


@pytest.mark.parametrize(("needle", "haystack"), FOUND)
def test_a_whole_word_or_number_appears(needle, haystack):
    assert appears_in(needle, haystack)
    assert appears_in(needle, "word " * 1000 + haystack)


@pytest.mark.parametrize(("needle", "haystack"), NOT_FOUND)
def test_part_of_a_word_or_number_does_not_appear(needle, haystack):
    assert not appears_in(needle, haystack)


def test_the_ascii_shortcut_changes_no_verdict():
    rng = random.Random(5)
    for _ in range(20_000):
        haystack = "".join(rng.choices("ant11e  .,-#(:'\n\x00", k=7))
        needle = haystack[rng.randrange(5) :][: rng.randint(1, 3)]
        assert appears_in(needle, haystack) == appears_in(needle, haystack + "\u200b"), (needle, haystack)


def test_one_long_word_is_skipped_whole():
    assert not appears_in("a" * 1000, "a" * 1_000_000)


def test_a_search_past_its_budget_is_no_verdict(monkeypatch):
    monkeypatch.setattr(appears, "_MAX_SEARCH_WORK", 10_000)
    with pytest.raises(GraderError):
        appears_in("ab a", "ab " * 1000)


def test_fold():
    assert fold(" “Ｆｉｎｅ”\u200d —\t\x00IT’S ﬁne ") == '"fine" - it\'s fine'


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text())
def test_folding_twice_changes_nothing_and_a_text_appears_in_itself(text):
    assert fold(fold(text)) == fold(text)
    assert appears_in(text, text) == bool(fold(text))


@pytest.mark.parametrize(
    ("needle", "haystack", "wanted"),
    [
        ("45017", "About order #40517.", "40517"),
        ("4051", "About ORD40517, thanks", "40517"),
        ("CUP-21", "Two of CUP-12, please", "CUP-12"),
        ("billed twice", "I was Billed  Twise today", "Billed  Twise"),
        ("全額返品", "明日全額返金します", "全額返金"),
        ("45017", "word " * 30_000 + "order 40517 " + "word " * 500_000, "40517"),
        ("zebra", "About order 40517", None),
        ("", "text", None),
        ("text", "", None),
    ],
    ids=range(9),
)
def test_closest(needle, haystack, wanted):
    span = find_closest(needle, haystack)
    assert (span and haystack[slice(*span)]) == wanted
