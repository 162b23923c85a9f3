"""Synthetic answers, and whether `std/final` and `std/grounding` pass them."""

import pytest

import markscheme

RIGHT = [
    (r"\text{(C)}", r"\boxed{C}"),
    *((7, answer) for answer in (r"\boxed{+7}", r"\boxed {7}", r"\boxed{7} or \boxed{7}")),
    *((7, answer) for answer in (r"So $\boxed{7}$ is the final answer.", "Answer: 7\nThat is my final answer.")),
    *(("Paris", f"The answer is {city}") for city in ("'Paris'.", "“Paris”.", "Paris。")),
    (0.5, r"\boxed{\frac{1}{2}}"),
    (-0.75, r"\boxed{-\dfrac34}"),
    (-0.75, r"\boxed{\frac{-3}{4}}"),
    (r"2\frac{1}{3}", r"\boxed{\frac{7}{3}}"),
    ("-1.25", r"\boxed{-1 \frac{1}{4}}"),
    (r"7,\!500", r"\boxed{7\,500}"),
    (r"35^\circ", r"\boxed{35}"),
    (35, r"\boxed{35^{\circ}}"),
    (r"\$8", "The answer is 8 dollars."),
    (r"40\%", "Answer: 40%"),
    (r"64\text{ square feet}", r"\boxed{64}"),
    (24, r"\boxed{24 \text{ cm}^2}"),
    (24, "Final answer: 24 cm²"),
    (9.8, "Final answer: 9.8 m/s^2"),
    (5, "Final answer: 5m"),
    (5, "Final answer: $5/hour"),
    (5, "Final answer: a 5-day trip"),
    (5, r"\boxed{x_1 = 5}"),
    (18, "Final answer: 9 * 2 = 18"),
    (18, "The answer is 18!"),
    (18, "The answer is **18**! Well done."),
    (18, "Final Answer: The final answer is $18$. I hope it is correct."),
    (18, "Final answer: She didn't lose any, and makes $18 a day."),
    (18, "Final answer:\n\\[\n18\n\\]"),
    (18, "\\boxed{\n18\n}"),
    (3.14, r"\boxed{\approx 3.14}"),
    (-5, r"\boxed{-\$5}"),
    (-5, "Final answer: negative 5"),
    (4_000_000, "Final answer: 4 million"),
    (300_000, r"\boxed{3 \times 10^{5}}"),
    (r"2\sqrt{2}", r"\boxed{2 \sqrt2}"),
    ("5!", r"\boxed{5!}"),
    ("Paris", r"\boxed{\text{paris}}"),
    ("yes", "Answer: Yes!"),
    ("B", "The answer is B. Option (A) is a trap."),
    ("B", "The answer is (B) because (A) or (C) would be late."),
    ("B", "The answer is (B), not (A)."),
    ("B", "Answer: (B) Vitamin A or C"),
    ("B", "Answer: B, I think"),
    ("B", "Answer: B, a large city"),
    ("B", "The answer is Berlin (B)."),
    ("B", "ANSWER: b"),
    ("B", "Answer：[B]"),
    ("B", r"\boxed{\textbf{(B)}\ 12}"),
    ("A", "The answer is A because it is the largest."),
    ("A", "Answer: A) 12"),
    ("C", "Answer: A triangle has three sides, so I pick C."),
    ("I", "Answer: I"),
    ("B", "Answer: I think B"),
    ("C", "Answer: (C) is not a mammal"),
    ("B", "Answer: 'B'"),
    ("B", "Answer: (B) is right; (A) is wrong"),
    ("D", "Answer: D) Both (A) and (B)"),
    (18, "<answer>Final answer: 18</answer>"),
    (30, r"\boxed{\angle A = 30^\circ}"),
    (5, "Final answer: 5 N·m"),
    (5_000_000, "Final answer: $5m"),
    (1.5, "Final answer: 1 1/2 cups"),
    (18, "Answer: 18, not 20"),
    *((r"5\text{ cm}", f"Final answer: {value}") for value in ("5", "5 centimetres", "5cm", "5 in all", "x = 5 cm")),
    (r"64\text{ square feet}", r"\boxed{64 \text{ ft}^2}"),
    (r"35^\circ", "Final answer: 35 degrees"),
    (r"-\$8", "Final answer: -8 dollars"),
]
WRONG = [
    *((3, f"The answer is {words}.") for words in ("unlikely to be 3", "3 or four", "3 and a half", "f(3)", "x_3")),
    *((3, rf"$\boxed{{2}}{between}\boxed{{3}}$") for between in (r"\text{ or }", "$, or possibly $")),
    (3, "The answer is 3.\nBut that is not my final answer."),
    *((3, rf"\boxed{{{formula}}}") for formula in (r"\sqrt{3}", "3^3", "3!", r"3\pi", "3x", "3i", "x > 3", r"x \le 3")),
    *((3, rf"\boxed{{{formula}}}") for formula in (r"\pm 3", "x + 3", "3 - x", r"\frac{x}{3}", r"\log 3", "2x = 3")),
    *((3, rf"\boxed{{{formula}}}") for formula in (r"(3, \infty)", "e^3", "(3, 3)", r"\frac{3}{3}", r"3 \sqrt{x}")),
    *((3, f"The answer is {words}.") for words in ("not 3", "definitely not $3", "at least 3", "3 or more", "3²")),
    *((3, f"The answer is {words}.") for words in ("3 million", "minus 3", "the square root of 3", "3 squared")),
    (3, "Final answer: x = 2 or x = 3"),
    (3, "Final answer: x = 2, y = 3"),
    (3, r"It is $\boxed{2}$ or $\boxed{3}$."),
    (3, r"\boxed{3"),
    *((3, f"Answer: {words}") for words in ("2, not 3", "3, if not 4", "3, not 4 or 5")),
    *((r"5\text{ cm}", f"Final answer: {value}") for value in ("5 m", r"5\text{ inches}", "5 cm²", "5 kg")),
    (r"\$8", "Final answer: €8"),
    (r"-\$8", "Final answer: -8 cents"),
    (3, r"\boxed{3 i}"),
    (3, r"\boxed{-(3)}"),
    (3, "Final answer: 3 dozen"),
    (3, "Final answer: $3m"),
    ("B", "Answer: B, though C is possible"),
    ("B", "Answer：B 或 C"),
    ("B", "Answer: I think B or C"),
    (0.3, r"\boxed{0.\overline{3}}"),
    ("5!", r"\boxed{5}"),
    ("52", "Answer: 5²"),
    ("x2", r"\boxed{x^2}"),
    ("A", "The answer is B. Option (A) is a trap."),
    ("A", "Answer: A triangle has three sides, so I pick C."),
    ("A", "The answer is not (A)."),
    ("A", "The answer is a triangle."),
    ("I", "Answer: I don't know"),
    *(("B", f"Answer: {hedge}") for hedge in ("**B** or **C**", "$B$ or $C$", "B,C", "B (or maybe C)", "(B)(C)")),
    *(("B", f"Answer: {hedge}") for hedge in ("B and C", "B. Or maybe C.", "(B) Berlin or (C) Cairo", "b/c", "B C")),
]
GROUNDED = [
    *(("Tea", f"Tea {citation}") for citation in ("(Source 2)", "<sup>2</sup>", "[Doc 1, Doc 2]", "[1; 2]", "[S1]")),
    *(("Tea", f"Tea {citation}") for citation in ("［2］", "[cite: 3]", "Sources: [1], [2]", "is in document 2.")),
    *(("Tea", f"{marker}Tea") for marker in ("Step 1: ", "- 1. ", "1、")),
    ("Write to kim@example.com.Thanks", "kim@example.com"),
    ("About my 401k", "Your 401(k)"),
    ("Write to o'brien@example.com", "o'brien@example.com"),
    ("https://example.com/a,https://example.com/b", "https://example.com/a"),
    ("['https://example.com/a','b']", "https://example.com/a"),
    ("Revenue was $7.4M.", '{"revenue": 7400000}'),
    ("Revenue was $7,400,000.", "It was $7.4 million."),
    ("Revenue was $7.4 million.", '{"revenue_millions": 7.4}'),
    ("Revenue was $7.4 million.", '{"revenue": 7.4, "unit": "M"}'),
    ("We have 3-4 million users.", "There are 3 or 4 million."),
    ("It rose 7.4% to $7.4 million.", "It rose 7.4%."),
    ("Sales, in millions: 7.4", "They were 7.4 million."),
    ("Net result: ($1,830)", '{"net": -1830}'),
    ("Net result: ($1,830)", "They lost $1,830."),
    ("Net result (1,830) this year", '{"net": -1830}'),
    ("Refund 45.00-", "You get 45.00 back."),
    ("Tea is hot.", "1. Tea is hot [2][3], [^4], [1, 5], [Doc 6]【7†source】.\n**2.** Yes.\n[8] Tea"),
    ("See INV-2041.pdf and the INV-2042-related mail", "INV-2041 and INV-2042"),
    ("INV-2041-B replaces INV-2041", "INV-2041"),
    ("See order-40517, or /orders/40518/items", "40517 and 40518"),
    ("Orders 40517-B and 112-4051734-7654321", "40517-B, 112-4051734-7654321"),
    ("It ran 52000km and cost USD31000", "52000 km, for 31000"),
    ("Pay is 50000-60000", '{"low": 50000, "high": 60000}'),
    ("Mail <Kim@example.com>.", "kim@example.com"),
    ("Orders 40517-A and 40517-ABC", "40517-abc"),
    ("See https://example.com/help/.", "See [https://example.com/help](https://example.com/help)."),
    ("See https://www.example.com/help", "See **www.example.com/help**!"),
    ("See https://example.com/a and https://example.com/a/b", "https://example.com/a"),
    ("At https://example.com/wiki/Köln_(Stadt), it says so", "(https://example.com/wiki/Köln_(Stadt))"),
    ("请看https://example.com/help了解详情", "网址是https://example.com/help。"),
    ("See https://example.com/orders/40517/items", "Order 40517"),
    ("Where is order 40517?", "See https://example.com/orders/40517"),
    ({"revenue_millions": 7.4}, "It was $7.4 million."),
    ({"revenueMillions": 7.4}, '{"revenue": 7400000}'),
    ("Revenue was $7,400,000.", '{"revenue_usd_m": 7.4}'),
    ("Revenue ($M) | 7.4", "It was $7.4 million."),
    ("In millions of euros: 7.4", "It was €7.4m."),
    ("£'000: sales 740", "They were £740,000."),
    ("It may reach 3, 4 or 5 million.", "It may reach 3 million."),
    ("It is 1,200,000.", "It is 1 million 200 thousand."),
]
UNGROUNDED = [
    ("In 2019, 5 million were sold.", "2019 million", "risky"),
    *((source, "5 million", "risky") for source in ({"height_m": 5}, {"size": "M", "qty": 5}, "Height (m): 5")),
    ("5 billion", '{"amount": 5, "grade": "B"}', "risky"),
    ("Tea", "Tea (2)", "risky"),
    ("Mail o'brien@corp.com", "brien@corp.com", "fatal"),
    ("Customer cus_123abc456", "cus_123", "fatal"),
    ("We saved $3.5 million.", "They saved $3.5 billion.", "risky"),
    ("We saved $3.5 million.", "They saved $3.5.", "risky"),
    ("We saved $3.5M.", '{"saved": 3.5}', "risky"),
    ("We saved $3.5 million.", '{"saved_billions": 3.5}', "risky"),
    ("It costs ₹6 lakh.", "It costs ₹6 crore.", "risky"),
    ("We saved $3.5.", "They saved $3.5M.", "risky"),
    ("Tea is hot.", "Tea is 92 degrees [2].", "risky"),
    ("Tea is hot.", "The sizes are [12].", "risky"),
    ("Total ₹2,35,000", "It is ₹35,000.", "risky"),
    ("We have 3.5 million users and 2 million shops.", "They have 3.5 users. They have 2 million shops.", "risky"),
    ("Millions of people rate it 3.5.", "It has 3.5 million users.", "risky"),
    ("We saved $3.5 million.", "They saved $3.5 million, or $3.5 billion.", "risky"),
    ("售价25000万元", "售价25000亿元", "risky"),
    ("Tea is hot.", "Take 2 cups [2].", "risky"),
    ("See https://example.com/help/returns-policy", "https://example.com/help/returns", "fatal"),
    ("See https://example.com/help/returns", "https://example.com/help/ret", "fatal"),
    ("See https://example.com/help?page=returns", "[Help](https://example.com/help)", "fatal"),
    ("See www.example.com.au", "www.example.com", "fatal"),
    ("See https://example.com/orders/40517/items", "https://example.com/orders/40517/", "fatal"),
    ("Mail mary.ann@corp.com", "ann@corp.com", "fatal"),
    ("Mail ann@corp.com.au", "ann@corp.com", "fatal"),
    ("Refund INV-2041-B", "INV-2041", "fatal"),
    ("Refund INV-2041-B", "INV-2041-B and INV-2041", "fatal"),
    ("Refund inv-2041-b", "INV-2041", "fatal"),
    ("Refund INV-2041B", "INV-2041", "fatal"),
    ("Refund EU-INV-2041", "INV-2041", "fatal"),
    ("Refund 40517-B", '{"order": 40517}', "fatal"),
    ("Refund 112-4051734-7654321", '{"order": "4051734"}', "fatal"),
]


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    programs = {}
    for pack in ("final", "grounding"):
        path = tmp_path_factory.mktemp(pack) / "suite.checks"
        # A suite's own function of a built-in's name must not reach into the pack.
        path.write_text(f'use "std/{pack}"\nlet boxed(s) = "mine"', encoding="utf-8")
        programs[pack] = markscheme.load(path)._loaded.program

    def grade(pack, **row):
        judgement = programs[pack].judge(row, row)
        assert not judgement.errors
        return [finding.grade for finding in judgement.findings]

    return grade


@pytest.mark.parametrize(("key", "output"), RIGHT)
def test_a_right_final_answer_passes(grades, key, output):
    assert grades("final", expected=key, output=output) == []


@pytest.mark.parametrize(("key", "output"), WRONG)
def test_a_wrong_final_answer_is_missed(grades, key, output):
    assert grades("final", expected=key, output=output) == ["missed"]


@pytest.mark.parametrize(("source", "output"), GROUNDED)
def test_a_grounded_answer_passes(grades, source, output):
    assert grades("grounding", input=source, output=output) == []


@pytest.mark.parametrize(("source", "output", "grade"), UNGROUNDED)
def test_an_ungrounded_answer_is_caught(grades, source, output, grade):
    assert grades("grounding", input=source, output=output) == [grade]


def test_thousands_of_ids_are_graded_within_the_time_limit(grades):
    numbers = range(40000, 45000)
    source = " ".join(f"{n}-B" for n in numbers)
    assert grades("grounding", input=source, output=source) == []
    assert grades("grounding", input=source, output=source.replace("42000-B", "42000")) == ["fatal"]


def test_a_very_long_word_is_graded_within_the_time_limit(grades):
    assert grades("grounding", input="Aa_" * 30_000 + " 5", output="5") == []
