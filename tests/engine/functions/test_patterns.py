import random
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex

from markscheme import limits
from markscheme.engine.functions import regex_tree
from markscheme.engine.functions.patterns import find, findall, matches, pattern_problem
from markscheme.engine.functions.registry import BadArgument, GraderError
from markscheme.engine.values import MISSING

ATOMS = [
    *"abiKßσé .^$",
    *(r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\b", r"\B", r"\A", r"\Z", r"\n", r"\1"),
    *("[a-k]", "[^a]", r"[^\W\d]", r"[\s\S]", r"[^\S\n]", "[[:alpha:]]", "[a&&b]", "{e<=1}", "{", "(?<=a)", r"(?<!\w)"),
]
GROUPS = ["({})", "(?:{})", "(?={})", "(?!{})", "(?i:{})", "(?>{})", "(?s:{})"]
REPEATS = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{,2}"]
LETTERS = "aaabbAiIİıkKKßẞσςé\u0301²٣1_ \n\x1c\xa0:]{&\ud800"
SLOW = r"^(a|aa)+\1$"


def random_pattern(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        grouped = depth < 1 and rng.random() < 0.3
        atom = rng.choice(GROUPS).format(random_pattern(rng, depth + 1)) if grouped else rng.choice(ATOMS)
        parts.append(atom + rng.choice(REPEATS))
    return rng.choice(["", "", "|"]).join(parts)


def test_the_timed_engine_finds_what_re_finds():
    rng = random.Random(3)
    compared = 0
    for _ in range(1500):
        pattern = rng.choice(["", "", "(?i)", "(?m)", "(?a)", "(?ai)", "(?x)"]) + random_pattern(rng)
        if pattern_problem(pattern):
            continue
        with warnings.catch_warnings(action="ignore"):
            plain, timed = re.compile(pattern), regex.compile(regex_tree.respell(regex_tree.parse(pattern)))
        for _ in range(8):
            text = "".join(rng.choices(LETTERS, k=rng.randint(1, 8)))
            assert [m.span() for m in timed.finditer(text)] == [m.span() for m in plain.finditer(text)], (pattern, text)
            compared += 1
    assert compared > 5000


def test_find_gives_group_one_or_the_match():
    for padding in ("", " " * 100_000):
        text = padding + "a=1, b=22"
        assert [find(text, r"\d+"), find(text, r"(\w)=(\d+)")] == ["1", "a"]
        assert find(text, r"x+") is find(text, r"(x)?\d+") is MISSING
        assert [findall(text, r"\d+"), findall(text, r"(\w)=(\d+)")] == [["1", "22"], ["a", "b"]]


@pytest.mark.parametrize("search", [matches, find, findall])
def test_a_runaway_regex_is_an_error_in_any_thread(search, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REGEX_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as pool, pytest.raises(GraderError, match="ran out of time"):
        pool.submit(search, "a" * 80 + "b", SLOW).result()


@pytest.mark.parametrize(
    ("pattern", "unsafe_length"),
    [(SLOW, 40), (r"(a+)+$", 40), (r"(a?){30}a{30}", 30), (r"a*a*a*a*a*b", 200), (r"\s+$", 50_000), ("a?" * 40, 40)],
)
def test_re_is_not_trusted_where_it_may_be_slow(pattern, unsafe_length):
    assert regex_tree.safe_length(regex_tree.parse(pattern)) < unsafe_length


def test_findall_cannot_multiply_a_text():
    with pytest.raises(GraderError):
        findall("a" * 100_000, r"(?=(.*))")


@pytest.mark.parametrize(
    "pattern", ["(", r"\p{L}", "a{99999999999}", "(?<=a+)b", "(" * 2000 + ")" * 2000], ids=range(5)
)
def test_a_bad_regex_is_blamed(pattern):
    assert pattern_problem(pattern)
    with pytest.raises(BadArgument) as refusal:
        matches("a", pattern)
    assert refusal.value.position == 1
