import pytest
from support import run_grade, write_files


@pytest.fixture
def rescore(tmp_path):
    """`rescore(checks, files, *flags)` grades the first of the files, in a repository of its own."""

    def run(checks, files, *flags, stdin=""):
        repo = write_files(tmp_path / "repo", {".git/config": "token = SECRET\n", "my.checks": checks, **files})
        answers = [] if "--answers" in flags else ["--answers", next(iter(files))]
        return run_grade(
            "--rescore", "--checks", "my.checks", *answers, *flags, "--format", "json", cwd=repo, stdin=stdin
        )

    return run
