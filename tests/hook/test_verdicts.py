"""What the hook judges and says, on a real index."""

import os

import pytest
from support import run_grade

from markscheme.hook.affected import find_affected_suites
from markscheme.hook.git import Git
from markscheme.hook.trees import IndexTree
from markscheme.suite import dependencies

NEW_PROMPT = "Please find the order in {{ ticket }}\n"
RULES = "a/2026-02-01-more.checks"
IMPORTED = {
    "prompt.md": NEW_PROMPT,
    "x.checks": 'check "some" missed require text is not empty',
    "answers/saved.jsonl": [{"input": {"ticket": "x"}, "output": "y"}],
}
WIDE = {
    "a/grade.toml": """\
checks = [".", "../rules"]
[functions]
ok = "helpers:ok"
[arms.small]
tools = "../common/tools.json"
depends_on = ["../src/**/*.sql", "../corpus"]
""",
    "a/x.checks": '# don\'t\nuse "../common/base.checks"\ncheck "t" fatal require true catches "traces/t.json"',
    "a/prompt.md": '{% include "../common/tone.md" %}',
    "a/helpers.py": "from parts import (\n  money,\n)",
    "rules/y.checks": "let rows = table('../common/items.csv')",
    "common/base.checks": 'check "s" fatal require output conforms to "schemas/order.json"',
    "common/schemas/order.json": {"$ref": "line.json#/$defs/line"},
    "common/exam.jsonl": "",
    **dict.fromkeys(("a/parts/money.py", "a/traces/t.json", "a/answers/small.jsonl", "a/grade.lock"), ""),
    **dict.fromkeys(("common/tools.json", "common/tone.md", "common/items.csv", "common/schemas/line.json"), ""),
    **dict.fromkeys(("src/q.sql", "src/deep/q.sql", "corpus/doc.txt"), ""),
}


def touched(repo, path):
    return [suite.layout.path("") for suite in find_affected_suites(IndexTree(Git(str(repo.folder))), {path})]


def test_a_change_or_deletion_of_any_dependency_affects_the_suite(repo):
    others = ["README.md", "src/app.py", "common/other.csv", "b/README.md", "b/tool.py"]
    repo.stage(WIDE | dict.fromkeys([*others, "b/grade.toml", "b/one.grade.toml", "b/one.md"], ""))
    (repo.folder / "a/cases.jsonl").symlink_to("../common/exam.jsonl")
    repo.git("add", "a")
    for path in WIDE:
        assert touched(repo, path) == ["a/"], path
        repo.git("rm", "-q", "--cached", path)
        assert touched(repo, path) == ["a/"], path
        repo.git("add", path)
    assert [path for path in others if touched(repo, path)] == []
    assert touched(repo, "b/one.md") == touched(repo, "b/one.answers/x.jsonl") == ["b/one."]


def test_only_the_check_files_that_may_lead_to_a_change_are_parsed(repo, monkeypatch):
    check = 'check "x" fatal require text in table("{0}.csv") catches "trace.json"'
    repo.stage({f"{name}/x.checks": check.format(name) for name in "ab"} | {"a/grade.toml": "", "b/grade.toml": ""})
    parsed = set()
    parse = dependencies.paths_in_check_file
    monkeypatch.setattr(dependencies, "paths_in_check_file", lambda text: parsed.add(text) or parse(text))
    assert (touched(repo, "package.json"), parsed) == ([], set())
    assert (touched(repo, "a/a.csv"), parsed) == (["a/"], {check.format("a")})


def test_it_is_silent_on_warnings_and_untouched_suites(graded):
    graded.write({"broken/grade.toml": "=", "a/answers/old.jsonl": [{"id": "t-1", "output": '{"order": "1"}'}]})
    graded.save()
    graded.stage({"a/undated.checks": 'let unused = 1\ncheck "short" risky require len(text) < 2'})
    assert graded.grade("hook") == (0, "", "")


@pytest.mark.parametrize(
    ("checks", "code", "said"),
    [
        ('check "short" fatal require len(text) < 2', 1, f"short · {RULES}:1"),
        ('check "short" risky require len(text) < 2\nship when risky == 0', 1, "does not meet ship when risky == 0"),
        ('check "any" missed require text is not empty catches {output: "x"}', 1, "`catches` fails"),
        ('check "key" missed require expected.x == 1', 2, "ERROR"),
        ("check", 2, f"\n{RULES}:1:"),
        ('use "gone.checks"', 2, "there is no file a/gone.checks"),
    ],
)
def test_it_says_what_failed_with_the_repositorys_paths(graded, checks, code, said):
    graded.stage({RULES: checks})
    result = graded.grade("hook")
    assert (result.code, said in result.out, "markscheme-" in result.out) == (code, True, False), result.out


def test_it_judges_what_is_staged_and_touches_nothing(graded):
    old = (graded.folder / "a/prompt.md").read_text()
    graded.stage({"a/prompt.md": NEW_PROMPT})
    graded.write({"a/prompt.md": old})
    before = graded.git("status", "--porcelain"), os.stat(graded.folder / "a/prompt.md").st_mtime_ns
    result = run_grade("hook", cwd=graded.folder / "a")
    assert (result.code, "`grade run a --arm small`" in result.out) == (3, True)
    assert (graded.git("status", "--porcelain"), os.stat(graded.folder / "a/prompt.md").st_mtime_ns) == before
    graded.stage({"a/prompt.md": old, RULES: "# nothing yet\n"})
    graded.write({"a/prompt.md": NEW_PROMPT, RULES: "check", "a/untracked.checks": "check"})
    assert graded.grade("hook") == (0, "", "")


def test_answers_that_are_not_staged_do_not_count(graded):
    graded.stage({"a/prompt.md": NEW_PROMPT})
    graded.grade("run", "a")
    result = graded.grade("hook")
    assert (result.code, "`git add a/answers/small.jsonl" in result.out) == (3, True)


@pytest.mark.parametrize(
    ("gone", "code"),
    [(["a"], 0), (["a/answers"], 2), (["a/prompt.md"], 3), (["a/grade.toml", "a/2026-01-05-order.checks"], 2)],
)
def test_the_verdict_when_a_suites_files_are_deleted(graded, gone, code):
    graded.git("rm", "-q", "-r", *gone)
    assert graded.grade("hook").code == code


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"a/prompt.md": NEW_PROMPT}, 3),
        ({"a/grade.toml": '[arms.small]\nprovider = "mock"\nmodel = "two"'}, 3),
        ({"a/grade.toml": '[arms.small]\nprovider = "mock"\ntools = [{name = "refund"}]'}, 3),
        ({"a/grade.toml": '[arms.small]\nprovider = "mock"\nretries = 2'}, 0),
        ({RULES: "# nothing yet\n"}, 0),
    ],
)
def test_answers_without_fingerprints_fail_when_the_request_changes(graded, change, code):
    answers = [{"id": "t-1", "output": '{"order": "88213"}'}]
    graded.write({"a/answers/small.jsonl": answers, "a/grade.toml": '[arms.small]\nprovider = "mock"'})
    graded.save()
    graded.stage(change)
    result = graded.grade("hook")
    assert (result.code, "UNVERIFIED" in result.out) == (code, bool(code)), result.out


def test_a_new_suite_may_bring_unverified_answers(graded):
    graded.stage({f"b/{name}": content for name, content in IMPORTED.items()})
    assert graded.grade("hook") == (0, "", "")


def test_named_files_and_a_branch_are_judged_on_disk(graded):
    graded.git("switch", "-q", "-c", "edit")
    graded.write({"a/prompt.md": NEW_PROMPT, "notes.md": ""})
    assert [graded.grade("hook", path).code for path in ("notes.md", "a/prompt.md", "a")] == [0, 3, 3]
    graded.save()
    assert [graded.grade("hook", "--since", name).code for name in ("edit", "main", "absent")] == [0, 3, 2]


def test_named_files_are_graded_outside_git(grade, write):
    folder = write(IMPORTED)
    assert "UNVERIFIED" in grade("hook", "prompt.md", cwd=folder).out
    assert "no git repository" in grade("hook", "install", cwd=folder).err
    assert "did you mean `install`" in grade("hook", "instal", cwd=folder).err


def test_a_suite_at_the_root_with_python_and_an_odd_file_name(repo):
    files = {
        "helpers.py": "import limits\ndef short(text): return len(text) < limits.MOST",
        "limits.py": "MOST = 100",
        "2026-02-01 ünï.checks": 'check "short" fatal because "cost" require short(text)',
    }
    repo.add_suite(".", files, '[functions]\nshort = "helpers:short"\n')
    repo.save()
    repo.stage({"limits.py": "MOST = 1"})
    repo.write({"limits.py": "MOST = 100"})
    assert repo.grade("hook").code == 1


def test_a_submodules_new_commit_touches_the_suites_that_use_it(graded):
    graded.git("init", "-q", "lib")
    graded.stage({RULES: 'use "../lib/shared.checks"'})
    for condition, code in (("true", 0), ("false", 1)):
        graded.write({"lib/shared.checks": f'check "shared" fatal require {condition}'})
        graded.git("-C", "lib", "add", ".")
        graded.git("-C", "lib", "commit", "-q", "-m", condition)
        graded.git("add", "lib")
        assert graded.grade("hook").code == code
        graded.save()
