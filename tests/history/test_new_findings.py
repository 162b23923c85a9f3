"""`--since` with `--fail-on new`. An answer here lists the faults that it is to have."""

import csv
import io
import random
import shutil
from xml.etree import ElementTree

import pytest
from support import run_program, write_files

CHECKS = """\
check "queue" fatal require "queue" not in output.faults
check "tone" missed require "tone" not in output.faults
rule "refund"
  fatal "large" when "large" in output.faults
  risky "small" when "small" in output.faults
check "lines" fatal for line in output.lines require line == "ok"
"""


def row(id, faults, repeat=0):
    """`?` is a failed call, `!` is unreadable, and `L` starts a bad line."""
    if faults in "?!" and faults:
        return {"id": id, "repeat": repeat, **{"?": {"error": "timed out"}, "!": {"output": "Sorry."}}[faults]}
    words = faults.split()
    return {"id": id, "repeat": repeat, "output": {"faults": words, "lines": [w for w in words if w[0] == "L"]}}


def files(arm="m", folder="s", **cases):
    """A case's repeats are parted by `/`, and None is no answer."""
    answered = {id: tries for id, tries in cases.items() if tries is not None}
    rows = [row(id, faults, at) for id, tries in answered.items() for at, faults in enumerate(tries.split("/"))]
    return {
        f"{folder}/a.checks": CHECKS,
        f"{folder}/cases.jsonl": [{"id": id, "input": id} for id in cases],
        f"{folder}/answers/{arm}.jsonl": rows,
    }


@pytest.fixture
def gate(tmp_path, write, commit, grade):
    """Commit `then`, write `now`, and grade."""

    def run(then, now, *flags):
        if then:
            write(then)
            commit("2026-01-20")
        write(now)
        return grade("--rescore", "--fail-on", "new", "--format", "json", *flags, cwd=tmp_path)

    return run


def changes(done):
    lists = (done.report["new"], done.report["fixed"])
    return done.code, *([f"{each['id']} {each['grade']} {each['check']}" for each in found] for found in lists)


@pytest.mark.parametrize(
    ("then", "now", "code", "new", "fixed"),
    [
        ("queue", "queue", 0, [], []),
        ("queue", "queue reworded", 0, [], []),
        ("queue", "queue large", 1, ["a fatal refund"], []),
        ("queue", "tone", 0, ["a missed tone"], ["a fatal queue"]),
        ("small", "large", 1, ["a fatal refund"], []),
        ("large", "small", 0, [], ["a fatal refund"]),
        ("L1", "L2", 0, [], []),
        ("L1", "L1 L2", 1, ["a fatal lines"], []),
        ("queue/", "/queue", 0, [], []),
        ("queue/", "queue/queue", 1, ["a fatal queue"], []),
        ("queue/queue", "queue/", 0, [], ["a fatal queue"]),
        ("small/", "large/small", 1, ["a fatal refund"], []),
        (None, "queue", 1, ["a fatal queue"], []),
        ("queue", None, 3, [], []),
        ("queue", "?", 3, [], []),
        ("/queue", "", 0, [], []),
        ("queue/", "/?", 3, [], []),
        ("queue", "!", 1, ["a fatal unreadable answer"], []),
    ],
)
def test_what_is_new_and_what_is_fixed(gate, then, now, code, new, fixed):
    done = gate(files(a=then, old="queue"), files(a=now, old="queue"))
    assert changes(done) == (code, new, fixed)
    assert done.report["verdict"] == "block"


def test_the_findings_of_then_plus_the_new_less_the_fixed_are_todays(gate, grade, tmp_path):
    dice = random.Random(14)

    def faults():
        return "/".join(" ".join(dice.sample(["queue", "tone", "L1", "L2", "L3"], dice.randrange(4))) for _ in "12")

    ids = [f"c{at}" for at in range(40)]
    then = gate(files(**{id: faults() for id in ids}), {}).report
    now = gate(None, files(**{id: faults() for id in ids})).report
    assert now["new"] and now["fixed"] and all(finding in now["findings"] for finding in now["new"])
    assert all(finding in then["findings"] for finding in now["fixed"])
    assert len(then["findings"]) + len(now["new"]) - len(now["fixed"]) == len(now["findings"])
    assert now["since"]["old_findings"] == len(now["findings"]) - len(now["new"])


def test_of_several_findings_the_one_that_is_new_is_named(gate):
    (new,) = gate(files(a="L1 L3"), files(a="L2 L1 L3")).report["new"]
    assert "L2" in new["message"]


def test_true_is_not_the_same_answer_as_1(gate):
    def suite(value):
        return {"a.checks": 'check "c" fatal require output.n is number', "answers/m.jsonl": [{"output": {"n": value}}]}

    assert changes(gate(suite(1), suite(True))) == (1, ["1 fatal c"], [])


def test_a_removed_case_is_not_fixed(gate):
    assert changes(gate(files(a="queue", b=""), files(b=""))) == (0, [], [])


def test_a_new_check_or_a_corrected_key_makes_nothing_new(suite, gate, edit, commit):
    commit("2026-01-20")
    edit("cases.jsonl", '"pay": 1', '"pay": 7')
    edit("answers/m.jsonl", "12:00", "13:00")
    done = gate(None, {"s/2026-02-10-b.checks": 'check "small" fatal require output.pay < 2'})
    assert (changes(done), len(done.report["findings"]), len(done.report["flips"])) == ((0, [], []), 2, 2)


def test_an_old_answer_is_graded_against_the_input_that_it_was_given(gate):
    def suite(order, answer):
        return {
            "a.checks": 'check "grounded" fatal require text in input',
            "cases.jsonl": [{"id": "a", "input": f"order {order}"}],
            "answers/m.jsonl": [{"id": "a", "output": answer}],
        }

    assert changes(gate(suite("17", "17"), suite("42", "99"))) == (1, ["a fatal grounded"], [])


def test_a_new_arm_had_no_findings(gate):
    done = gate(files(a="queue"), files("n", a="queue"))
    assert (done.code, [finding["arm"] for finding in done.report["new"]]) == (1, ["n"])
    assert gate(None, {"s/grade.toml": "[arms.m]\n[arms.n]\ngate = false\n"}).code == 0


def test_a_renamed_arm_keeps_its_old_findings(gate, tmp_path):
    gate(files(a="queue", b="", c=""), {})
    (tmp_path / "s/answers/m.jsonl").unlink()
    for flags in ([], ["--arm", "n"]):
        assert changes(gate(None, files("n", a="queue", b="", c="large"), *flags)) == (1, ["c fatal refund"], [])


def test_a_moved_suite_keeps_its_old_findings_and_a_copy_does_not(gate, tmp_path):
    done = gate(files(a="queue", b=""), files(folder="t/u", a="queue", b="large"), "t/u")
    assert changes(done) == (1, ["a fatal queue", "b fatal refund"], [])
    shutil.rmtree(tmp_path / "s")
    assert changes(gate(None, {})) == (1, ["b fatal refund"], [])


def test_answers_that_came_before_the_first_check_are_old(gate):
    then = {name: content for name, content in files(a="queue").items() if not name.endswith(".checks")}
    assert changes(gate(then, files(a="queue"))) == (0, [], [])


def test_a_suites_first_answers_are_new(gate):
    assert changes(gate({"s/a.checks": CHECKS}, files(a="queue"))) == (1, ["a fatal queue"], [])


def test_everything_is_new_before_the_first_commit_and_outside_git_is_an_error(gate, tmp_path):
    done = gate(None, files(a="queue"))
    assert done.code == 2 and "no git repository" in done.err
    run_program("git", "init", "-q", cwd=tmp_path)
    assert changes(gate(None, {})) == (1, ["a fatal queue"], [])


def test_a_shallow_clone_is_told_to_fetch(gate, commit, grade, tmp_path):
    gate(files(a="queue"), files(a="tone"))
    commit("2026-02-20")
    run_program("git", "clone", "-q", "--depth=1", tmp_path.as_uri(), "clone", cwd=tmp_path)
    for since in ("HEAD~", "2026-02-01"):
        done = grade("--rescore", "--since", since, "--fail-on", "new", cwd=tmp_path / "clone")
        assert done.code == 2 and "git fetch --unshallow" in done.err


@pytest.mark.parametrize(("broken", "code"), [("s/a.checks", 0), ("s/grade.toml", 1), ("s/answers/m.jsonl", 1)])
def test_what_was_broken_then_is_a_warning(gate, broken, code):
    done = gate({**files(a="queue"), broken: "} oops\n"}, {**files(a="queue"), "s/grade.toml": ""})
    assert done.code == code and any("this was at HEAD" in each["hint"] for each in done.report["warnings"])


def test_a_suite_error_still_exits_2_and_fixes_nothing(gate):
    check = 'rule "r" fatal "big" when "big" in output.faults fatal "odd" when expected.absent == 1'
    assert changes(gate({**files(a="big"), "s/b.checks": check}, files(a=""))) == (2, [], [])


@pytest.mark.parametrize(("then", "code"), [("", 1), ("tone", 0), (None, 1)])
@pytest.mark.parametrize("condition", ["missed == 0", 'rate("tone") == 1'])
def test_a_ship_when_fails_only_if_it_did_not_before(gate, then, code, condition):
    done = gate(files(a=then), {**files(a="tone", b="tone"), "s/b.checks": f"ship when {condition}"})
    assert (done.code, bool(done.report["since"]["new_failed_gates"])) == (code, bool(code))


def test_files_of_answers_that_were_not_committed_are_new(gate):
    flags = ["--checks", "a.checks", "--answers", "x.jsonl", "--answers", "y.jsonl"]
    then = {"a.checks": CHECKS, "x.jsonl": [row("a", "queue"), row("b", "queue")]}
    now = {"x.jsonl": [row("a", "queue"), row("b", "")], "y.jsonl": [row("c", "large")]}
    assert changes(gate(then, now, *flags)) == (1, ["c fatal refund"], ["b fatal queue"])


@pytest.mark.parametrize("name", ["text", "json", "markdown", "github", "junit", "csv", "html"])
def test_held_out_cases_count_and_show_nothing(gate, name):
    held_out = {"s/cases.jsonl": [{"id": id, "input": id, "holdout": True} for id in "ab"]}
    done = gate(files(a="Lsecret", b=""), {**files(a="", b="Lsecret"), **held_out}, "--format", name)
    assert done.code == 1 and "secret" not in done.out
    assert "secret" in gate(None, {}, "--format", name, "--reveal").out


@pytest.fixture
def pull_request(gate):
    """One old fatal, one fixed and one new."""
    gate(files(legacy="queue", mended="queue", broken=""), files(legacy="queue", mended="", broken="large"))
    return lambda name, *flags: gate(None, {}, "--format", name, "--since", "2026-01-25", *flags)


@pytest.mark.parametrize(
    ("name", "in_order"),
    [
        ("text", ["NEW FATAL", "broken", "FIXED FATAL", "mended", "1 fixed · 1 old → fails", "→ do not ship"]),
        ("markdown", ["## ❌ 1 new finding", "# New FATAL", "broken", "# Fixed", "mended", "1 old finding: FATAL 1"]),
        ("github", ["1 new finding", "::error file=s/a.checks,line=3,title=NEW FATAL", "broken", "FIXED", "mended"]),
    ],
)
def test_what_is_new_comes_first_and_what_is_old_is_only_counted(pull_request, name, in_order):
    text = pull_request(name).out
    places = [text.index(words) for words in in_order]
    assert places == sorted(places)
    assert "legacy" not in text


def test_junit_and_csv_fail_only_what_is_new(pull_request):
    tests = ElementTree.fromstring(pull_request("junit").out).iter("testcase")
    results = {test.get("name"): [child.tag for child in test] for test in tests}
    assert results == {"legacy": ["skipped"], "mended": [], "broken": ["failure"]}
    rows = csv.DictReader(io.StringIO(pull_request("csv").out))
    assert [(each["id"], each["outcome"], each["blocks"], each["change"]) for each in rows if each["id"]] == [
        ("legacy", "fatal", "false", "old"),
        ("mended", "clean", "false", ""),
        ("broken", "fatal", "true", "new"),
        ("mended", "fixed", "false", "fixed"),
    ]


@pytest.mark.parametrize("name", ["text", "markdown", "github", "junit"])
def test_with_nothing_new_no_format_fails_and_each_says_do_not_ship(gate, name):
    done = gate({**files(a="queue tone"), "s/b.checks": "ship when missed == 0"}, {}, "--format", name)
    assert done.code == 0 and "nothing new since HEAD" in done.out
    assert "do not ship" in done.out or 'value="block"' in done.out
    assert not any(mark in done.out for mark in ("::error", "<failure", "<error", "❌"))


def test_of_several_suites_the_one_with_something_new_comes_first(gate):
    then = {**files(a="queue"), **files(folder="t", a="")}
    done = gate(then, files(folder="t", a="large"), "--format", "markdown")
    assert done.code == 1 and done.out.startswith("## ❌ 1 new finding since HEAD · do not ship · 0 of 2 suites")
    assert done.out.index("`t`") < done.out.index("Nothing new since HEAD · do not ship · `s`")


def test_a_run_gates_on_what_is_new_and_checks_the_revision_before_it_calls(grade, tmp_path, commit):
    suite = {
        "grade.toml": '[budget]\ncap = 1\n[arms.m]\nprovider = "mock"\n',
        "prompt.md": "Say {{ input }}",
        "a.checks": 'check "never" fatal require text == "impossible"',
        "cases.jsonl": [{"id": "a", "input": "a"}],
    }
    write_files(tmp_path, suite)
    commit("2026-01-19")
    assert grade("run", "--since", "mian", cwd=tmp_path).code == 2 and not (tmp_path / "answers").exists()
    assert grade("run", "--fail-on", "new", cwd=tmp_path).code == 1
    commit("2026-01-20")
    write_files(tmp_path, {"prompt.md": "Please say {{ input }}"})
    assert grade("--rescore", "--fail-on", "new", cwd=tmp_path).code == 3
    done = grade("run", "--fail-on", "new", cwd=tmp_path)
    assert done.code == 0 and "nothing new since HEAD" in done.out


def test_compare_sets_each_arm_against_its_past_on_the_cases_that_both_have(gate, grade, tmp_path):
    gate(files(a="", b="tone", removed="queue"), files(a="queue", b="", added="large"))
    done = grade("compare", "--since", "HEAD", "--format", "json", cwd=tmp_path)
    (moves,) = done.report["moves"]
    assert (done.code, moves["before"], moves["after"]) == (0, "m@HEAD", "m")
    assert [(move["check"], move["worse"], move["better"]) for move in moves["checks"]] == [
        ("queue", 1, 0),
        ("tone", 0, 1),
    ]
    assert [arm["answers"] for arm in done.report["arms"]] == [2, 2]
    assert done.report["notes"] == ["left out: 1 case with no answer at HEAD"]
    assert grade("compare", "--since", "HEAD", cwd=tmp_path).out.endswith(
        "m@HEAD ranks first; today, m → do not ship\n"
    )
