"""The hook with `--fail-on new`, and docs/regressions.md followed in a real shell and a real repository."""

from support import ROOT
from test_docs import FENCE

from .test_repo_guide import Shell

CHECK = 'check "right" fatal require text == "right"'


def answers(*texts):
    return [{"id": f"c{at}", "output": text} for at, text in enumerate(texts)]


def hook(repo, *words):
    return repo.grade("hook", "--fail-on", "new", *words)


def test_a_team_with_old_failures_is_refused_for_the_new_one_alone(repo):
    page = (ROOT / "docs/regressions.md").read_text("utf-8")
    Shell(repo.folder).run(FENCE.sub(lambda block: block[0].replace("console skip", "console", 1), page))
    assert repo.git("log", "--format=%s").splitlines() == ["Ask for a queue", "Grade the triage prompt"]
    refused = repo.commit("-a")
    assert refused.code == 1 and [id for id in ("t-1", "t-2", "t-3") if id in refused.out + refused.err] == ["t-3"]


def test_it_judges_what_is_staged_against_head_and_follows_a_move(repo):
    repo.stage({"s/a.checks": CHECK, "s/answers/m.jsonl": answers("wrong", "right")})
    assert hook(repo).code == 1
    repo.save()
    repo.git("mv", "s", "t")
    repo.write({"t/answers/m.jsonl": answers("wrong", "wrong")})
    assert hook(repo) == (0, "", "")
    on_disk = hook(repo, "t/answers/m.jsonl")
    assert on_disk.code == 1 and "c1" in on_disk.out and "c0" not in on_disk.out


def test_a_fixed_fault_stays_fixed_and_since_compares_with_the_fork_point(repo):
    repo.write({"s/a.checks": CHECK, "s/answers/m.jsonl": answers("wrong", "wrong")})
    repo.save()
    repo.git("checkout", "-qb", "work")
    repo.write({"s/answers/m.jsonl": answers("right", "wrong")})
    repo.save()
    repo.stage({"s/answers/m.jsonl": answers("wrong again", "wrong")})
    assert [hook(repo).code, hook(repo, "--since", "main").code] == [1, 0]


def test_old_fatals_do_not_hide_a_missing_answer_or_a_repaired_check_file(repo):
    cases = [{"id": "c0", "input": "x"}]
    repo.write({"s/a.checks": "check oops", "s/cases.jsonl": cases, "s/answers/m.jsonl": answers("wrong")})
    repo.save()
    repo.stage({"s/a.checks": CHECK})
    assert hook(repo) == (0, "", "")
    repo.stage({"s/cases.jsonl": [*cases, {"id": "c1", "input": "y"}]})
    missing = hook(repo)
    assert missing.code == 3 and "UNANSWERED" in missing.out and "FATAL" not in missing.out
