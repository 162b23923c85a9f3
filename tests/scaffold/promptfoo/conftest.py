import json
import tomllib

import pytest
import yaml
from support import run_grade, write_files

BASE = {"prompts": ["Reply to {{ ticket }}"], "providers": ["openai:gpt-4o-mini"], "tests": [{"vars": {"ticket": "a"}}]}


class Converted:
    """The suite that `grade init` made from a config, and what the command printed."""

    def __init__(self, folder, result):
        self.folder, self.suite = folder, folder / "suite"
        self.code, self.out, self.err = result

    @property
    def cases(self):
        return [json.loads(line) for line in (self.suite / "cases.jsonl").read_text().splitlines()]

    @property
    def config(self):
        return tomllib.loads((self.suite / "grade.toml").read_text())

    @property
    def checks(self):
        (path,) = self.suite.glob("*.checks")
        return path.read_text()

    def grade(self, *words):
        return run_grade(*words, cwd=self.folder)

    def failed(self, answers):
        """The ids of the answers that have a finding. `answers` is the content of a file of them."""
        name = "answers.jsonl" if type(answers) is list else "answers.json"
        write_files(self.folder, {name: answers})
        result = self.grade("--rescore", "suite", "--answers", name, "--format", "json")
        ids = {finding["id"] for finding in result.report["findings"]}
        assert result.code == (1 if ids else 0), result.out + result.err
        return ids


@pytest.fixture
def convert(tmp_path):
    """`convert(files=None, **keys)` converts a config with these keys. A text stands for the whole config."""

    def run(text=None, files=None, **keys):
        text = text or yaml.safe_dump(BASE | keys, sort_keys=False)
        write_files(tmp_path, {".git/HEAD": "", "promptfooconfig.yaml": text, **(files or {})})
        return Converted(tmp_path, run_grade("init", "suite", "--from", "promptfooconfig.yaml", cwd=tmp_path))

    return run
