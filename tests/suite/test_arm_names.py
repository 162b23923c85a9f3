"""Arms that are named after a model, which TOML does not take without quotes."""

import pytest


@pytest.mark.parametrize("name", ["gpt-4.1", "qwen2.5:7b", "openai/gpt-4o", "my model"])
def test_a_name_that_needs_quotes_gets_a_hint(write, grade, name):
    config = f'[arms.{name}]\nprovider = "mock"\n'
    folder = write({"2026-01-01-a.checks": 'check "c" missed require text != ""', "grade.toml": config})
    result = grade("--rescore", cwd=folder)
    assert result.code == 2 and f'in quotes: [arms."{name}"]' in result.err
