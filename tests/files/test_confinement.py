"""A suite reads its repository and nothing else, and no message shows what lies outside."""

import pytest
from support import run_grade, write_files

PLAIN = 'check "c" fatal require text == "ok"\n'
USES = {
    "use": 'use "{}"\n' + PLAIN,
    "table": 'check "c" fatal require text in table("{}")',
    "schema": 'check "c" fatal require output conforms to "{}"',
    "ref": 'check "c" fatal require output conforms to {{"$ref": "{}"}}',
    "ref in a file": 'check "c" fatal require output conforms to "schema.json" # {}',
    "schema from the case": 'check "c" fatal require output conforms to case.schema # {}',
    "trace": PLAIN + 'catches "{}"',
}
WAYS = [
    "../../outside/secret.checks",
    "link.checks",
    "linked/secret.checks",
    "../.git/config.checks",
    "ABSOLUTE",
    "URL",
]


@pytest.fixture
def suite(tmp_path):
    secrets = {"outside/secret.checks": "SECRET {", "repo/.git/config.checks": "SECRET {"}
    write_files(tmp_path, {**secrets, "repo/s/my.checks": PLAIN, "repo/s/answers/a.jsonl": [{"id": 1, "output": "{}"}]})
    return tmp_path / "repo" / "s"


def assert_refused(outcome):
    assert outcome.code == 2
    assert "SECRET" not in outcome.out + outcome.err and "not valid" not in outcome.out + outcome.err
    assert any(words in outcome.out + outcome.err for words in ("outside the repository", "relative", "never fetched"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("use", USES)
def test_a_check_file_reads_nothing_outside(suite, tmp_path, use, way):
    secret = tmp_path / "outside" / "secret.checks"
    if way == "link.checks":
        (suite / "data").mkdir()
        (suite / "data" / way).symlink_to(secret)
    (suite / "linked").symlink_to(secret.parent)
    path = {"ABSOLUTE": secret.as_posix(), "URL": secret.as_uri(), "link.checks": "data/link.checks"}.get(way, way)
    cases = [{"id": 1, "schema": path}]
    write_files(suite, {"my.checks": USES[use].format(path), "schema.json": {"$ref": path}, "cases.jsonl": cases})
    assert_refused(run_grade("prove" if use == "trace" else "--rescore", ".", cwd=suite))


@pytest.mark.parametrize(
    "name", ["cases.jsonl", "cases.csv", "answers/b.jsonl", "prompt.md", "grade.toml", "2026-01-01-more.checks"]
)
def test_a_suites_own_file_may_not_be_a_link_to_outside(suite, tmp_path, name):
    write_files(suite, {"answers/a.jsonl": [{"id": 1, "output": "ok", "request": "0"}]})
    (suite / name).symlink_to(tmp_path / "outside" / "secret.checks")
    assert_refused(run_grade("--rescore", ".", cwd=suite))


@pytest.mark.parametrize("key", ["cases", "prompt", "answers"])
def test_the_config_may_not_lead_outside(suite, key):
    files = {
        "grade.toml": f'{key} = "../../outside/secret.checks"',
        "answers/a.jsonl": [{"output": "", "request": "0"}],
    }
    assert_refused(run_grade("--rescore", ".", cwd=write_files(suite, files)))


def test_a_folder_of_raw_answers_may_not_link_to_outside(suite, tmp_path):
    (suite / "raw").mkdir()
    (suite / "raw" / "t-1.txt").symlink_to(tmp_path / "outside" / "secret.checks")
    assert_refused(run_grade("--rescore", ".", "--answers", "raw", cwd=suite))


def test_a_file_named_on_the_command_line_may_be_anywhere(suite, tmp_path):
    write_files(tmp_path, {"outside/saved.csv": "output\nok\n"})
    assert run_grade("--rescore", ".", "--answers", tmp_path / "outside" / "saved.csv", cwd=suite).code == 0
