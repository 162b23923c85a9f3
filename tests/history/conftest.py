import pytest
from support import run_program

CHECK = 'check "amount" fatal because "it is paid" require output.pay == expected.pay\n'


@pytest.fixture
def suite(write):
    """Two cases, each with a right answer from 2026-03-01."""
    cases = [{"id": id, "input": f"claim {id}", "expected": {"pay": pay}} for id, pay in (("a", 1), ("b", 2))]
    answers = [{"id": case["id"], "output": case["expected"], "time": "2026-03-01T12:00:00Z"} for case in cases]
    return write({"s/2026-01-10-a.checks": CHECK, "s/cases.jsonl": cases, "s/answers/m.jsonl": answers}) / "s"


@pytest.fixture
def edit(suite):
    def replace(name, old, new):
        text = (suite / name).read_bytes().decode()
        assert old in text
        (suite / name).write_bytes(text.replace(old, new).encode())

    return replace


@pytest.fixture
def commit(tmp_path):
    def run(day):
        env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "none"), "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "t", f"GIT_{role}_EMAIL": "t@example.com", f"GIT_{role}_DATE": f"{day} 12:00"}
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", day]):
            assert run_program("git", *words, cwd=tmp_path, env=env).code == 0

    return run
