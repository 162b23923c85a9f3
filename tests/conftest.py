"""Fixtures for every test. `pytest --update-golden` rewrites the golden files."""

import functools
import shutil

import pytest
from hypothesis import HealthCheck, settings
from support import EXAMPLES, run_grade, run_grade_process, write_files

pytest_plugins = ["scratch_repo"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite golden files with today's output")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the user's cache, state and terminal settings out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def grade():
    """`grade(*args, cwd=None, stdin="")` runs the command in process; see `support.CommandResult`."""
    return run_grade


@pytest.fixture
def grade_process():
    """Like `grade`, in a real process, and with `env=` for more environment variables."""
    return run_grade_process


@pytest.fixture
def write(tmp_path):
    """`write({path: content})` fills tmp_path and returns it; see `support.write_files`."""
    return functools.partial(write_files, tmp_path)


@pytest.fixture
def example(tmp_path):
    """`example("orders")` copies that example under tmp_path and returns the copy."""
    return lambda name: shutil.copytree(EXAMPLES / name, tmp_path / name)


@pytest.fixture
def golden(request):
    """`golden(path, text)` holds text equal to a file; a relative path starts at the test's folder."""

    def compare(path, text):
        path = request.path.parent / path
        if request.config.getoption("--update-golden"):
            write_files(path.parent, {path.name: text})
        assert path.exists(), f"{path} is missing; write it with pytest --update-golden"
        assert text == path.read_bytes().decode(), "if the change is meant, run pytest --update-golden"

    return compare


@pytest.fixture
def rescore_files(tmp_path):
    """`rescore_files(checks, files, *flags)` grades the first of the files, in a repository of its own."""

    def run(checks, files, *flags, stdin=""):
        repo = write_files(tmp_path / "repo", {".git/config": "token = SECRET\n", "my.checks": checks, **files})
        answers = [] if "--answers" in flags else ["--answers", next(iter(files))]
        return run_grade(
            "--rescore", "--checks", "my.checks", *answers, *flags, "--format", "json", cwd=repo, stdin=stdin
        )

    return run
