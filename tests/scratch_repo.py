"""A scratch git repository with real commits, as the fixtures `repo` and `graded`."""

import os
import sys

import pytest
from support import run_grade, run_program, write_files

CHECKS = """\
check "the order comes from the ticket" fatal
  because "a refund goes to that order"
  require output.order appears in input.ticket
"""
# Answers with the ticket's last word, and counts its calls beside the repository.
MODEL = """\
import json, sys
with open(sys.argv[1], "a") as calls:
    calls.write("call\\n")
prompt = sys.stdin.read()
print(json.dumps({"order": "99999" if "Guess" in prompt else prompt.split()[-1]}))
"""


class Repo:
    def __init__(self, folder):
        self.folder = folder
        self.calls_file = folder.parent / "calls"

    def git(self, *words):
        result = run_program("git", *words, cwd=self.folder)
        assert result.code == 0, result.err
        return result.out

    def grade(self, *words):
        return run_grade(*words, cwd=self.folder)

    def write(self, files):
        write_files(self.folder, files)

    def stage(self, files):
        self.write(files)
        self.git("add", "--", *files)

    def save(self):
        """Commit everything, past the hook."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "-m", "save")

    def commit(self, *words):
        return run_program("git", "commit", "-q", "-m", "change", *words, cwd=self.folder)

    def add_suite(self, place, files=None, config=""):
        """A suite with one case and a fresh answer."""
        model = write_files(self.folder.parent, {"model.py": MODEL}) / "model.py"
        command = [sys.executable, "-S", str(model), str(self.calls_file)]
        suite = {
            "prompt.md": "Find the order in {{ ticket }}\n",
            "cases.jsonl": [{"id": "t-1", "input": {"ticket": "order 88213"}}],
            "2026-01-05-order.checks": CHECKS,
            "grade.toml": f'[arms.small]\nprovider = "command"\ncommand = {command}\n{config}',
        }
        write_files(self.folder / place, suite | (files or {}))
        result = self.grade("run", place)
        assert result.code == 0, result.out + result.err

    @property
    def calls(self):
        return len(self.calls_file.read_text().splitlines())


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    write_files(
        tmp_path, {"gitconfig": "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"}
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    (tmp_path / "repo").mkdir()
    scratch = Repo(tmp_path / "repo")
    scratch.git("init", "-q")
    return scratch


@pytest.fixture
def graded(repo):
    """The repository with one committed suite, `a`."""
    repo.add_suite("a")
    repo.save()
    return repo
