"""docs/repo.md and docs/regressions.md, followed to the letter in a real shell and a real repository."""

import os
import shutil

import pytest
import yaml
from support import ROOT, run_program
from test_docs import FENCE, Script, blocks

PAGE = (ROOT / "docs/repo.md").read_text("utf-8")
(WORKFLOW,) = [block for block in blocks(PAGE) if block.options.get("file", "").startswith(".github/")]


class Shell(Script):
    """Runs each line of a console block in bash, as it is written."""

    def console(self, body):
        self.lines = iter(line[2:] for line in body.splitlines() if line.startswith("$ "))
        super().console(body)

    def execute(self, words):
        line = next(self.lines)
        result = run_program("bash", "-c", f"exec 2>&1; (exit {self.code}); {line}", cwd=self.folder)
        return result.code, result.out


def test_init_run_commit_edit_be_refused_run_commit_and_then_the_workflow(repo):
    # The page marks these blocks so that the other pages' runner, which has no shell, leaves them alone.
    Shell(repo.folder).run(FENCE.sub(lambda block: block[0].replace("console skip", "console", 1), PAGE))
    assert repo.git("log", "--format=%s").splitlines() == ["Ask for politeness", "Grade the reply prompt"]
    assert repo.git("status", "--porcelain", "prompts") == ""

    repo.git("update-ref", "refs/remotes/origin/main", "HEAD~")
    steps = [step.get("run", "") for step in yaml.safe_load(WORKFLOW.body)["jobs"]["grade"]["steps"]]
    script = "\n".join(step.replace("&&", "\n") for step in steps if step.startswith("grade "))
    env = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": "summary.md"}
    result = run_program("bash", "-e", "-c", script, cwd=repo.folder, env=env)
    assert result.code == 0, result.out + result.err
    assert all("prompts/reply" in (repo.folder / name).read_text() for name in ("summary.md", "grade.html"))


def test_a_team_with_old_failures_is_refused_for_the_new_one_alone(repo):
    page = (ROOT / "docs/regressions.md").read_text("utf-8")
    Shell(repo.folder).run(FENCE.sub(lambda block: block[0].replace("console skip", "console", 1), page))
    assert repo.git("log", "--format=%s").splitlines() == ["Ask for a queue", "Grade the triage prompt"]
    refused = repo.commit("-a")
    assert refused.code == 1 and [id for id in ("t-1", "t-2", "t-3") if id in refused.out + refused.err] == ["t-3"]


@pytest.mark.skipif(not (shutil.which("actionlint") or os.environ.get("CI")), reason="needs actionlint")
def test_the_workflow_passes_actionlint():
    assert run_program("actionlint", "-", stdin=WORKFLOW.body) == (0, "", "")
    assert run_program("actionlint", "-", stdin=WORKFLOW.body.replace("runs-on", "run-on")).code == 1
