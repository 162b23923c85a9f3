"""The hook with `--fail-on new`."""

CHECK = 'check "right" fatal require text == "right"'


def answers(*texts):
    return [{"id": f"c{at}", "output": text} for at, text in enumerate(texts)]


def hook(repo, *words):
    return repo.grade("hook", "--fail-on", "new", *words)


def test_it_judges_what_is_staged_against_head_and_follows_a_move(repo):
    repo.stage({"s/a.checks": CHECK, "s/answers/m.jsonl": answers("wrong", "right")})
    assert hook(repo).code == 1
    repo.save()
    repo.git("mv", "s", "t")
    repo.write({"t/answers/m.jsonl": answers("wrong", "wrong")})
    assert hook(repo) == (0, "", "")
    on_disk = hook(repo, "t/answers/m.jsonl")
    assert on_disk.code == 1 and "c1" in on_disk.out and "c0" not in on_disk.out
    assert "\nNEW FATAL" in on_disk.out and "commit HEAD" not in on_disk.out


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


def test_installing_with_since_says_that_it_is_ignored(repo):
    installed = hook(repo, "install", "--since", "main")
    assert installed.code == 0 and "--since is ignored" in installed.err


def test_a_gate_that_fails_says_whether_it_failed_before(repo):
    checks = 'check "right" missed require text == "right"\nship when rate("right") == 1'
    repo.write({"s/a.checks": checks, "s/answers/m.jsonl": answers("right", "right")})
    repo.save()
    repo.stage({"s/answers/m.jsonl": answers("right", "wrong")})
    refused = hook(repo)
    assert refused.code == 1 and "NEW MISSED" in refused.out and "; this is new since HEAD" in refused.out
    repo.save()
    assert "; it also failed at HEAD" in repo.grade("--rescore", "s", "--fail-on", "new").out
