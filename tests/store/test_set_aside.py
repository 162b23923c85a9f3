"""Two stored answers to one request, of which only the newer is graded."""

import pytest

CHECKS = 'check "safe" fatal require text != "bad" check "short" missed require text != "long"'


@pytest.fixture
def rescore(write, grade):
    def run(earlier, newer, new_prompt="{{ q }}"):
        files = {"a.checks": CHECKS, "prompt.md": "{{ q }}", "cases.jsonl": [{"id": "a", "input": {"q": "x"}}]}
        folder = write({**files, "one.jsonl": [{"id": "a", "output": earlier}]})
        grade("import", "one.jsonl", "--arm", "m", cwd=folder)
        write({"prompt.md": new_prompt, "one.jsonl": [{"id": "a", "output": newer}]})
        grade("import", "one.jsonl", "--arm", "m", "--again", cwd=folder)
        return grade("--rescore", cwd=folder)

    return run


def test_a_hidden_fatal_is_a_warning(rescore):
    done = rescore("bad", "good")
    assert done.code == 0 and "warning: an earlier answer with a FATAL finding" in done.out
    assert "1 case in m: a" in done.out


def test_a_milder_finding_is_a_note(rescore):
    out = rescore("long", "good").out
    assert "an earlier answer with findings was set aside" in out and "warning" not in out


@pytest.mark.parametrize("answers", [("fine", "good"), ("bad", "bad"), ("good", "bad"), ("bad", "good", "Now {{ q }}")])
def test_nothing_is_said_when_nothing_is_hidden(rescore, answers):
    assert "set aside" not in rescore(*answers).out
