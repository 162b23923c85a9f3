"""Plain helpers shared by the tests; conftest.py offers the common ones as fixtures."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"


class CommandResult(NamedTuple):
    """The exit code, standard output and standard error of one command."""

    code: int
    out: str
    err: str

    @property
    def reports(self):
        """Every suite's report from `--format json`."""
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def report(self):
        """The first suite's report from `--format json`."""
        assert self.out, f"no report (exit {self.code}):\n{self.err}"
        return json.loads(self.out.split("\n", 1)[0])


def run_grade(*args, cwd=None, stdin=""):
    """Run `grade` in this process, as a shell would see it."""
    from markscheme.cli.main import main

    out, err = _stream(), _stream()
    with (
        contextlib.chdir(cwd or Path.cwd()),
        mock.patch.multiple(sys, stdin=_stream(stdin), stdout=out, stderr=err),
    ):
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code or 0
    return CommandResult(code, _contents(out), _contents(err))


def run_grade_process(*args, cwd=None, stdin="", env=None):
    """Run `grade` as a real process. `env` adds to the environment."""
    launcher = "import sys; from markscheme.cli.main import main; sys.exit(main(sys.argv[1:]))"
    return run_program(sys.executable, "-c", launcher, *args, cwd=cwd, stdin=stdin, env=env)


def run_program(*command, cwd=None, stdin="", env=None):
    """Run any program to its end. `env` adds to the environment."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    return CommandResult(done.returncode, done.stdout, done.stderr)


def write_files(folder, files):
    """Write {relative path: text, bytes, a list of JSONL rows, or a dict as JSON} and return the folder."""
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_encode(content))
    return Path(folder)


def _encode(content):
    if isinstance(content, bytes):
        return content
    if isinstance(content, list):
        return "".join(json.dumps(row) + "\n" for row in content).encode()
    if isinstance(content, dict):
        return json.dumps(content).encode()
    return content.encode()


def _stream(text=""):
    # Not StringIO: the command may write bytes to `.buffer` or call `.reconfigure`, as on a real stream.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="\n", write_through=True)


def _contents(stream):
    return stream.buffer.getvalue().decode()
