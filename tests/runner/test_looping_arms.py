"""An arm with `attempts` and `escalate`, through the commands, against a loopback server."""

import json
import subprocess
import sys
import threading

import pytest
from loopback import Response, Server, lines_of, openai
from support import write_files

CHECKS = """
check "id" fatal because "BECAUSE-SECRET" require output.id appears in input.ticket
check "short" harmless require output.note is missing
check "topic" missed require output.topic == expected.topic
let gold = case.gold
check "gold" missed require output.topic is string and output.id != "0" say "it should be {gold}"
"""
CONFIG = """
[budget]
cap = {cap}
[arms.small]
provider = "openai"
model = "small"
base_url = "{url}"
max_tokens = 100
retries = 0
price = {{ input = 1, output = 1 }}
{loop}
[arms.big]
provider = "openai"
model = "big"
base_url = "{url}"
max_tokens = 100
price = {{ input = 100, output = 100 }}
{big}
"""
LOOP = 'attempts = 3\nescalate = "big"'
SMALL, BIG = 0.00002, 0.002  # for the 20 tokens of every call


class Models(Server):
    """`small` gets an easy ticket right, a medium one once it is told, and a hard one never. `big` fails the worst."""

    def __init__(self):
        super().__init__()
        self.respond = self.answer
        self.on_call = lambda seen: 200

    @property
    def asked(self):
        return [(seen.body["model"], seen.prompt) for seen in self.seen]

    def models(self, word=""):
        return [model for model, prompt in self.asked if word in prompt]

    def fail(self, number, how=lambda: 500):
        self.on_call = lambda seen: how() if len(self.seen) == number else 200

    def answer(self, seen):
        right = "easy" in seen.prompt or ("medium" in seen.prompt and "failed" in seen.prompt)
        right = right or (seen.body["model"] == "big" and "worst" not in seen.prompt)
        body = openai(json.dumps({"id": "88213" if right else "82813", "topic": "billing"}), tokens=(10, 10))
        return (status := self.on_call(seen)) and Response(body, status)


@pytest.fixture
def server():
    with Models() as server:
        yield server


class Desk:
    def __init__(self, folder, server, grade):
        self.folder, self.server, self._grade = folder, server, grade
        self.write({"2026-01-05-desk.checks": CHECKS, "prompt.md": "Ticket: {{ ticket }}"})
        self.cases("easy", "medium", "hard")
        self.configure()

    def write(self, files):
        write_files(self.folder, files)

    def cases(self, *ids, **more):
        key = {"expected": {"topic": "billing", "note": "KEY-SECRET"}, "gold": "GOLD-SECRET", **more}
        self.write({"cases.jsonl": [{"id": id, "input": {"ticket": f"{id} 88213"}, **key} for id in ids]})

    def configure(self, loop=LOOP, big="", cap=5):
        self.write({"grade.toml": CONFIG.format(url=self.server.url, loop=loop, big=big, cap=cap)})

    def grade(self, *args):
        return self._grade(*args, cwd=self.folder)

    def run(self, *args):
        return self.grade("run", "--arm", "small", "--jobs", "1", "--format", "json", *args)

    def rescore(self):
        return self.grade("--rescore", "--arm", "small", "--format", "json")

    def rows(self, name="answers/small.jsonl"):
        return lines_of(self.folder / name)

    def attempts(self):
        return [(row["id"], row["attempt"], row["via"], row.get("interim", False)) for row in self.rows()]


@pytest.fixture
def desk(tmp_path, server, grade):
    return Desk(tmp_path, server, grade)


HARD = [("hard", 1, "small", True), ("hard", 2, "small", True), ("hard", 3, "small", True), ("hard", 4, "big", False)]


def test_every_attempt_is_stored_and_only_the_last_is_the_answer(desk):
    result = desk.run()
    assert (result.code, result.report["answers"], result.report["clean"]) == (0, 3, 3)
    medium = [("medium", 1, "small", True), ("medium", 2, "small", False)]
    assert desk.attempts() == [("easy", 1, "small", False), *medium, *HARD]
    assert [row["cost"] for row in desk.rows() if "loop" in row] == pytest.approx([SMALL, 2 * SMALL, 3 * SMALL + BIG])
    assert result.report["notes"][-2:] == [
        "small: 3 answers took 7 attempts; 1 escalated, 0 gave up.",
        "Loops do not retry on the checks that need the answer key: topic, gold.",
    ]
    assert not (desk.folder / "answers/big.jsonl").exists()
    assert (desk.run().code, len(desk.server.asked)) == (0, 7)


def test_the_ledger_books_every_attempt_under_the_arm_at_the_price_of_its_model(desk):
    desk.run()
    settled = [(line["arm"], line["model"], line["cost"]) for line in desk.rows("ledger.jsonl") if "cost" in line]
    assert settled == [("small", "small", SMALL)] * 6 + [("small", "big", BIG)]
    ledger = desk.grade("ledger")
    assert (ledger.code, ledger.err) == (0, "")
    assert "$0.00212" in ledger.out


def test_a_retry_is_the_original_prompt_with_the_last_findings(desk):
    desk.write({"big.md": "Think hard: {{ ticket }}"})
    desk.configure(big='prompt = "big.md"')
    desk.run("--only", "hard")
    told = desk.rows()[1]["feedback"]
    assert '"82813" is not in "hard 88213"' in told
    first, retry, escalated = "Ticket: hard 88213", f"Ticket: hard 88213\n\n{told}", f"Think hard: hard 88213\n\n{told}"
    assert [prompt for _, prompt in desk.server.asked] == [first, retry, retry, escalated]


def test_the_answer_key_reaches_no_prompt(desk):
    leaky = 'check "a" fatal require output == expected check "b" fatal require false say "{expected.note} {case}"'
    desk.write({"b.checks": f'{leaky} check "c" harmless require output == input'})
    desk.write({"cases.jsonl": [{"id": "hard", "ticket": "hard 88213", "expected.note": "KEY-SECRET"}]})
    desk.run()
    assert len(desk.server.asked) == 4
    assert "SECRET" not in repr(desk.server.asked)


def test_the_last_attempt_is_graded_even_after_giving_up(desk):
    desk.cases("worst")
    result = desk.run()
    assert (result.code, result.report["counts"]["fatal"], desk.rows()[-1]["loop"]) == (1, 1, {"outcome": "gave up"})


@pytest.mark.parametrize(
    ("loop", "big", "models"),
    [
        ("attempts = 2", "", ["small", "small"]),
        ('escalate = "big"', "", ["small", "big"]),
        ('escalate = "big"', "attempts = 2", ["small", "big", "big"]),
        (f'{LOOP}\nretry_on = ["risky"]', "", ["small"]),
    ],
)
def test_which_model_gets_each_attempt(desk, loop, big, models):
    desk.cases("worst")
    desk.configure(loop, big)
    assert (desk.run().code, desk.server.models()) == (1, models)


def test_compare_shows_the_loop_against_the_big_arm(desk):
    assert desk.grade("run").code == 0
    result = desk.grade("compare")
    assert result.code == 0, result.err
    assert "$0.00212" in result.out and "$0.006" in result.out


@pytest.mark.parametrize("call", [2, 4])
def test_a_killed_run_resumes_in_the_middle_of_its_loop(desk, call):
    desk.cases("hard")
    command = [sys.executable, "-m", "markscheme", "run", "--arm", "small"]
    desk.server.fail(call, lambda: process.kill())
    with subprocess.Popen(command, cwd=desk.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert process.wait(60) != 0
    assert desk.attempts() == HARD[: call - 1]
    assert desk.rescore().report["answers"] == 0
    assert (desk.run().code, desk.attempts()) == (0, HARD)
    assert len(desk.server.asked) == 5
    assert desk.server.asked[call] == desk.server.asked[call - 1]
    assert desk.rows()[-1]["cost"] == pytest.approx(3 * SMALL + BIG)


def test_a_failed_call_leaves_the_loop_unanswered_until_the_next_run(desk):
    desk.cases("easy", "hard")
    desk.server.fail(3)
    for result in (desk.run(), desk.rescore()):
        assert (result.code, result.report["findings"]) == (3, [])
        assert [gap["id"] for gap in result.report["unanswered"]] == ["hard"]
    assert (desk.run().code, desk.attempts()[1:], len(desk.server.asked)) == (0, HARD, 6)


def test_the_cap_stops_a_loop_before_it_escalates(desk):
    desk.configure(cap=0.005)
    assert (desk.run().code, desk.server.models("hard")) == (3, ["small"] * 3)
    desk.configure(cap=5)
    assert (desk.run().code, desk.server.models("hard")) == (0, ["small"] * 3 + ["big"])


def test_a_suite_error_stops_the_loop_and_resuming_repeats_no_call(desk):
    desk.cases("easy")
    desk.write({"b.checks": 'check "limit" fatal require input.limit > 0'})
    for result in (desk.run(), desk.run()):
        assert (result.code, result.report["answers"]) == (2, 0)
        assert "input.limit is missing" in result.err and "b.checks:1" in result.err
    desk.write({"b.checks": ""})
    assert (desk.run().code, len(desk.server.asked), desk.rows()[-1]["cost"]) == (0, 1, SMALL)
    ledger = desk.grade("ledger")
    assert (ledger.code, ledger.err) == (0, "")


def test_a_suite_error_shows_nothing_of_a_held_out_case(desk):
    desk.cases("easy", holdout=True)
    desk.write({"b.checks": 'check "limit" fatal require input.ticket > 0'})
    result = desk.run()
    assert result.code == 2 and "88213" not in result.out + result.err


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"loop": 'attempts = 2\nescalate = "big"'}, "the loop changed"),
        ({"loop": f'{LOOP}\nretry_on = ["fatal"]'}, "the loop changed"),
        ({"loop": "attempts = 3"}, "the escalation changed"),
        ({"big": "temperature = 0.5"}, "the escalation changed"),
    ],
)
def test_the_loop_and_its_target_are_part_of_the_request(desk, change, reason):
    desk.cases("easy")
    desk.run()
    desk.configure(**change)
    assert [gap["reason"] for gap in desk.rescore().report["stale"]] == [reason]
    desk.configure()
    assert desk.rescore().code == 0


def test_an_unfinished_loop_is_not_resumed_under_another_request(desk):
    desk.cases("hard")
    desk.server.fail(2)
    desk.run()
    desk.write({"prompt.md": "New: {{ ticket }}"})
    assert (desk.run().code, desk.attempts()) == (0, [HARD[0], *HARD])


@pytest.mark.parametrize(
    ("loop", "big", "words"),
    [
        ('escalate = "bigg"', "", "did you mean `big`?"),
        ('escalate = "small"', "", "circle: small → small"),
        (LOOP, 'escalate = "small"', "circle: small → big → small"),
        (LOOP, 'escalate = "big"', "circle: big → big"),
        ('escalate = "old"', "[arms.old]", "has no provider"),
        ("attempts = 0", "", "greater than 0"),
        ("attempts = true", "", "a whole number"),
        ('attempts = 2\nretry_on = ["fatl"]', "", "did you mean `fatal`?"),
        ('retry_on = ["fatal"]', "", "would not use its `retry_on`"),
    ],
)
def test_a_loop_that_cannot_work_is_a_config_error(desk, loop, big, words):
    desk.configure(loop, big)
    result = desk.run()
    assert (result.code, desk.server.asked) == (2, [])
    assert words in result.err and "grade.toml:" in result.err


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"2026-01-05-desk.checks": 'check "key" fatal require output == expected'}, "a loop can verify nothing"),
        ({"big.md": "{{ tikcet }}"}, "tikcet"),
    ],
)
def test_what_would_stop_a_later_attempt_stops_the_run_before_any_call(desk, files, words, flags):
    desk.configure(big='prompt = "big.md"')
    desk.write({"big.md": "{{ ticket }}", **files})
    result = desk.grade("run", "--arm", "small", *flags)
    assert (result.code, desk.server.asked) == (2, [])
    assert words in result.err


def test_a_dry_run_bounds_the_whole_loop(desk):
    desk.cases("worst")
    result = desk.grade("run", "--arm", "small", "--dry-run")
    assert (result.code, desk.server.asked) == (0, [])
    assert "small loops: up to 3 attempts by small, then 1 attempt by big" in result.out
    at_most = float(next(line for line in result.out.splitlines() if line.startswith("small  ")).split("$")[-1])
    desk.run()
    assert at_most >= sum(line.get("reserved", 0) for line in desk.rows("ledger.jsonl")) > BIG


def test_a_mock_run_loops_and_keeps_nothing(desk):
    result = desk.run("--mock")
    assert "small: 3 answers took 12 attempts; 3 escalated, 3 gave up." in result.report["notes"]
    assert desk.server.asked == [] and not (desk.folder / "answers").exists()


def test_a_pilot_projects_from_whole_loops_and_is_reused(desk):
    desk.cases(*(f"medium-{letter}" for letter in "abcde"))
    assert ": $0.0002, with $0.00008 to go" in desk.run("--pilot").err
    assert (len(desk.server.asked), desk.run().code, len(desk.server.asked)) == (6, 0, 10)


def test_escalated_calls_keep_to_the_jobs_of_their_arm(desk):
    in_flight, most = [], []

    def count(seen):
        if seen.body["model"] == "big":
            in_flight.append(seen)
            threading.Event().wait(0.02)
            most.append(len(in_flight))
            in_flight.remove(seen)
        return 200

    desk.cases(*(f"hard-{letter}" for letter in "abcd"))
    desk.configure('escalate = "big"', "jobs = 1")
    desk.server.on_call = count
    assert (desk.run("--jobs", "4").code, max(most)) == (0, 1)


def test_a_function_with_no_prompt_keeps_its_input_and_may_take_the_feedback(grade, write):
    code = "def ask(given, feedback):\n    return {'id': given['ticket'] if feedback else 'none'}\n"
    config = '[arms.own]\nprovider = "python"\nfunction = "own:ask"\nattempts = 2'
    checks = 'check "id" fatal require output.id == input.ticket'
    folder = write(
        {"own.py": code, "grade.toml": config, "2026-01-05-desk.checks": checks, "cases.csv": "id,ticket\n1,88213\n"}
    )
    assert grade("run", cwd=folder).code == 0


def test_preflight_holds_for_a_suite_whose_first_arm_loops(desk):
    result = desk.grade("preflight")
    assert "FAILED" not in result.out and "ok      a kill and resume" in result.out
    assert desk.server.asked == []
