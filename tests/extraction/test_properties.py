import json
import random

import pytest
from extraction.invariants import check_any_text, check_cut

from markscheme.extraction.read import read

PIECES = [
    *"{}[]\"'\\,: \n\t/#`ab0é😀",
    *[
        "<think>",
        "</think>",
        "```",
        "```json\n",
        "\n\n",
        '"k": ',
        '{"k": 1}',
        "[1, 2]",
        "//",
        "/*",
        "*/",
        "tru",
        "None",
    ],
    *["1e400", "-", "1.5", "\\u", "\\ud800", "\ud800", '", "', '{"k": "', "\\frac{", "\ufeff"],
]
# Only for texts that need not be read rightly: a string that holds these can be cut so that it seems to end.
ODD_PIECES = [*PIECES, *"“”„‘’：，｛｝", '"""', "\\_", "[THINK]", "[/THINK]", "Thinking: ", "assistantfinal", "k: "]
SEEDS = range(4)


def some_text(rng, most, pieces=PIECES):
    return "".join(rng.choices(pieces, k=rng.randint(0, most)))


def some_value(rng, depth):
    if depth and rng.random() < 0.5:
        return some_container(rng, depth - 1)
    return rng.choice(
        [some_text(rng, 5), some_text(rng, 2), rng.randint(-999, 999), 10**25, -2.5e-7, True, False, None]
    )


def some_container(rng, depth=2):
    items = [some_value(rng, depth) for _ in range(rng.randint(0, 4))]
    return (
        items
        if rng.random() < 0.4
        else {some_text(rng, 2) + "k" * (n + 1) + str(n): item for n, item in enumerate(items)}
    )


def spell(rng, value):
    layout = rng.choice([{}, {"indent": 2}, {"separators": (",", ":")}, {"separators": (" , ", " : ")}])
    return json.dumps(value, ensure_ascii=rng.random() < 0.5, **layout)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_cut_invents_a_value(seed):
    rng = random.Random(seed)
    for _ in range(80):
        whole = some_container(rng)
        text, lead = spell(rng, whole), rng.choice(["", "", "Here:\n", "```json\n", "<think>hm</think>"])
        for end in range(1, len(text)):
            check_cut(text, whole, end, lead)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cut_string_holds_no_answer(seed):
    rng = random.Random(seed)
    for _ in range(100):
        text = spell(rng, some_text(rng, 12))
        assert [text[:end] for end in range(len(text)) if read(text[:end]).readable] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wrapper_never_changes_the_value(seed):
    rng = random.Random(seed)
    for _ in range(300):
        whole = some_container(rng)
        text = spell(rng, whole)
        for raw in (f"Here:\n{text}\nDone.", f"```json\n{text}\n```", f"hm</think>{text}", f"```\n{whole!r}\n```"):
            if "\\x" not in raw and "\\U" not in raw:
                got = check_any_text(raw, None)
                assert (got.value, got.cut) == (whole, []), raw


@pytest.mark.parametrize("seed", SEEDS)
def test_no_text_makes_the_reader_throw(seed):
    rng = random.Random(seed)
    for _ in range(5000):
        check_any_text(some_text(rng, 14, ODD_PIECES), rng.choice([None, "stop", "length"]))
