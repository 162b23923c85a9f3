"""Real commits, with plain git and with the pre-commit program."""

import pytest
import yaml
from support import ROOT, run_program

NEW_PROMPT = {"a/prompt.md": "Please find the order in {{ ticket }}\n"}
MANIFEST = ROOT / ".pre-commit-hooks.yaml"


def pre_commit(repo, *words):
    return run_program("pre-commit", *words, cwd=repo.folder)


def use_pre_commit(repo, *args):
    """Our own manifest's hook, taken from this environment so that nothing is installed."""
    hooks = [{**hook, "language": "system", "args": list(args)} for hook in yaml.safe_load(MANIFEST.read_text())]
    types = ["pre-commit", "pre-merge-commit"]
    config = {"default_install_hook_types": types, "repos": [{"repo": "local", "hooks": hooks}]}
    repo.write({".pre-commit-config.yaml": config})
    repo.save()
    assert pre_commit(repo, "install").code == 0


def use_git(repo, *args):
    assert repo.grade("hook", "install", *args).code == 0


def add_hook(repo, path, text):
    repo.write({path: text})
    (repo.folder / path).chmod(0o755)


either = pytest.mark.parametrize("install", [use_git, use_pre_commit])


def test_the_manifest_is_valid(repo):
    assert pre_commit(repo, "validate-manifest", MANIFEST).code == 0


def test_pre_commit_refuses_stale_answers_and_a_deletion(graded):
    use_pre_commit(graded)
    graded.write(NEW_PROMPT)
    refused = graded.commit("-a")
    assert (refused.code, refused.err.count("`grade run a --arm small`")) == (1, 1)
    graded.grade("run", "a", "--arm", "small")
    assert graded.commit("-a").code == 0
    graded.git("rm", "-q", "a/2026-01-05-order.checks")
    assert "there are no checks" in graded.commit().err


def test_pre_commit_on_all_files(graded):
    graded.write({"install": ""})
    use_pre_commit(graded)
    assert pre_commit(graded, "run", "--all-files").code == pre_commit(graded, "run", "--files", "install").code == 0
    assert not (graded.folder / ".git/hooks/pre-commit.legacy").exists()
    graded.write(NEW_PROMPT)
    graded.save()
    assert "STALE" in pre_commit(graded, "run", "--all-files").out


@either
def test_refreshed_answers_are_in_the_commit(graded, install):
    graded.write({"notes.md": "one"})
    graded.save()
    install(graded, "--run")
    graded.stage(NEW_PROMPT)
    graded.write({"notes.md": "two"})
    result = graded.commit()
    assert (result.code, graded.calls) == (0, 2), result.err
    assert graded.git("status", "--porcelain") == " M notes.md\n"
    assert len(graded.git("show", "HEAD:a/answers/small.jsonl").splitlines()) == 2


@either
def test_refreshed_answers_outlive_a_failed_commit(graded, install):
    install(graded, "--run")
    graded.write({"a/prompt.md": "Guess the order in {{ ticket }}\n"})
    result = graded.commit("-a")
    assert (result.code, '"99999" is not in' in result.err) == (1, True)
    assert "99999" in (graded.folder / "a/answers/small.jsonl").read_text()


def test_nothing_is_bought_while_pre_commit_has_stashed_answers(graded):
    use_pre_commit(graded, "--run")
    graded.stage(NEW_PROMPT)
    graded.grade("run", "a")
    paid = (graded.folder / "a/answers/small.jsonl").read_text()
    result = graded.commit()
    assert (result.code, graded.calls, "`git add a/answers/small.jsonl" in result.err) == (1, 2, True)
    assert (graded.folder / "a/answers/small.jsonl").read_text() == paid


def test_nothing_is_bought_for_a_prompt_that_is_not_staged(graded):
    graded.stage(NEW_PROMPT)
    graded.write({"a/prompt.md": "A third: {{ ticket }}"})
    result = graded.grade("hook", "--run")
    assert (result.code, graded.calls, "`git add a/prompt.md`" in result.out) == (3, 1, True)


def test_the_cap_holds_in_the_hook(graded):
    config = (graded.folder / "a/grade.toml").read_text()
    priced = "max_tokens = 100\nprice = { input = 10, output = 10 }\n[budget]\ncap = 0.0001\n"
    graded.stage({"a/grade.toml": config + priced})
    result = graded.grade("hook", "--run")
    assert (result.code, graded.calls, "budget cap" in result.err) == (3, 1, True)


def test_a_commit_of_named_paths_says_what_to_stage(graded):
    use_git(graded, "--run")
    graded.write(NEW_PROMPT)
    result = graded.commit("a/prompt.md")
    assert (result.code, "`git add a/answers/small.jsonl" in result.err) == (1, True)
    assert (graded.commit("a").code, graded.calls, graded.git("status", "--porcelain")) == (0, 2, "")


@pytest.mark.parametrize(
    "script",
    [
        '#!/bin/sh\n[ "$(basename "$0")" = pre-commit ] && echo mine\ntest ! -e stop\n',
        '#!/usr/bin/env python3\nimport os\nprint("mine")\nraise SystemExit(os.path.exists("stop"))\n',
    ],
)
def test_install_keeps_a_hook_in_the_hooks_path_and_is_idempotent(graded, script):
    graded.git("config", "core.hooksPath", "my hooks")
    add_hook(graded, "my hooks/pre-commit", script)
    use_git(graded)
    assert "already installed" in graded.grade("hook", "install").out
    graded.write(NEW_PROMPT)
    result = graded.commit("-a")
    assert (result.code, result.err.count("mine"), result.err.count("STALE")) == (1, 1, 1)
    graded.write({"stop": ""})
    assert graded.commit("--allow-empty")[::2] == (1, "mine\n")


def test_install_loses_no_second_hook(graded):
    add_hook(graded, ".git/hooks/pre-commit", "#!/bin/sh\necho one\n")
    use_git(graded)
    add_hook(graded, ".git/hooks/pre-commit", "#!/bin/sh\necho two\n")
    assert graded.grade("hook", "install").code == 2
    hooks = [graded.folder / ".git/hooks" / name for name in ("pre-commit.before-grade", "pre-commit")]
    assert [hook.read_text().split()[-1] for hook in hooks] == ["one", "two"]


def test_install_beside_pre_commit(graded):
    graded.write({".pre-commit-config.yaml": "repos: []\n"})
    graded.save()
    pre_commit(graded, "install")
    use_git(graded)
    graded.write(NEW_PROMPT)
    assert "STALE" in graded.commit("-a").err


def test_a_linked_worktree(graded):
    graded.git("worktree", "add", "-q", "../linked")
    graded.folder = graded.folder.parent / "linked"
    use_git(graded, "--run")
    graded.write(NEW_PROMPT)
    assert (graded.commit("-a").code, graded.calls, graded.git("status", "--porcelain")) == (0, 2, "")


@pytest.mark.parametrize(("install", "flags"), [(use_git, []), (use_git, ["--run"]), (use_pre_commit, ["--run"])])
def test_a_clean_merge_with_stale_answers_is_stopped(graded, install, flags):
    graded.write({"a/.gitattributes": "*.jsonl merge=union\n"})
    graded.save()
    install(graded, *flags)
    cases = (graded.folder / "a/cases.jsonl").read_text() + '{"id": "t-2", "input": {"ticket": "order 11111"}}\n'
    for branch, files in (("case", {"a/cases.jsonl": cases}), ("prompt", NEW_PROMPT)):
        graded.git("checkout", "-qb", branch, "main")
        graded.write(files)
        graded.grade("run", "a")
        graded.save()
    merged = run_program("git", "merge", "-m", "merge", "case", cwd=graded.folder)
    assert merged.code == 1 and ("commit them too" if flags else "STALE") in merged.err
    if flags:
        assert (graded.commit().code, graded.calls, graded.git("status", "--porcelain")) == (0, 4, "")


def test_uninstall_removes_both_hooks(graded):
    use_git(graded)
    assert (
        graded.grade("hook", "uninstall").out == "removed .git/hooks/pre-commit\nremoved .git/hooks/pre-merge-commit\n"
    )


def test_a_file_name_is_never_a_flag(graded):
    use_pre_commit(graded)
    graded.stage({"-notes.txt": "", "--run": "", "-h": "", **NEW_PROMPT})
    result = graded.commit()
    assert (result.code, "STALE" in result.err, graded.calls) == (1, True, 1)
    assert graded.grade("hook", "-notes.txt").code == 0


@either
def test_a_change_to_an_arms_code_passes_with_a_warning(graded, install):
    code = 'def answer(prompt):\n    return \'{"order": "88213"}\'\n'
    graded.write({"a/desk.py": code, "a/grade.toml": '[arms.small]\nprovider = "python"\nfunction = "desk:answer"\n'})
    assert run_program("grade", "run", "a", cwd=graded.folder).code == 0
    graded.save()
    install(graded)
    graded.stage({"a/desk.py": code.replace("88213", "99999")})
    result = graded.commit()
    assert result.code == 0 and "desk.py changed after the arm `small` gave 1 answer" in result.err
