"""Use any program as a model. It is started without a shell."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.runner.providers.base import DEFAULT_TIMEOUT, CallFailed, Provider, ProviderRequest, arm_error
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.user_code import command_words

_MAX_STDERR_LINES = 3


class CommandProvider(Provider):
    """Runs a program for each request, with the prompt on standard input and the answer on standard output."""

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        self._name, self._folder = name, suite.resolve(".")
        try:
            program, *arguments = command_words(arm.command or [])
        except ValueError:
            hint = 'write it as a list: command = ["python", "answer.py"]'
            raise arm_error(suite, name, "has a `command` that cannot be split into words", hint, "command") from None
        executable = shutil.which(suite.resolve(program) if os.path.dirname(program) else program)
        if executable is None:
            hint = f'it must be executable, and on the PATH; a file in the suite is "./{os.path.basename(program)}"'
            raise arm_error(suite, name, f"cannot find the program {program!r}", hint, "command")
        super().__init__(arm, os.path.basename(program))
        self._argv = [os.path.abspath(executable), *arguments]
        self._running: set[subprocess.Popen[bytes]] = set()

    def send(self, request: ProviderRequest) -> Row:
        """Run the program once, and return what it printed."""
        process = self._start(request)
        seconds = self.arm.timeout or DEFAULT_TIMEOUT
        self._running.add(process)
        try:
            with process:
                try:
                    stdout, stderr = process.communicate(request.text.encode(errors="replace"), seconds)
                except subprocess.TimeoutExpired as error:
                    _kill(process)
                    raise _command_failure(f"timed out after {seconds:g} seconds", error.stdout) from None
        finally:
            self._running.discard(process)
        if process.returncode:
            stderr_tail = " ".join(stderr.decode(errors="replace").strip().splitlines()[-_MAX_STDERR_LINES:])
            raise _command_failure(
                f"{self.target} exited with {process.returncode}: {stderr_tail}".removesuffix(": "), stdout
            )
        # A program does not say why it stopped, so the answer has no `finish`.
        return {"output": self._decode(stdout)}

    def close(self) -> None:
        """Kill the programs that are still running."""
        for process in list(self._running):
            _kill(process)

    def _decode(self, stdout: bytes) -> str:
        """Return the program's output as text. In any other encoding it would be garbled, and the model blamed."""
        try:
            text = stdout.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            if error.reason != "unexpected end of data":
                message = f"{self.target} wrote the byte {error.object[error.start]:#x}, which is not UTF-8 there"
                raise _command_failure(f"{message}; make it write UTF-8", stdout, retryable=False) from None
            text = stdout.decode("utf-8-sig", errors="backslashreplace")  # a token limit cut its last character
        if sys.platform == "win32":
            return text.replace("\r\n", "\n")
        return text

    def _start(self, request: ProviderRequest) -> subprocess.Popen[bytes]:
        """Start the program, with the rest of the request in `GRADE_*` environment variables."""
        rendered, pipe = request.rendered, subprocess.PIPE
        parameters = {**self.arm.parameters, **self.settings(request)}
        variables = {
            "ID": request.id,
            "ARM": self._name,
            "REPEAT": str(request.repeat),
            "MODEL": self.arm.model,
            "SYSTEM": rendered.system,
            "PARAMETERS": parameters and dumps(parameters),
            "TOOLS": rendered.tools and dumps(rendered.tools),
            "SCHEMA": rendered.schema and dumps(rendered.schema),
        }
        env = {**os.environ, **{f"GRADE_{name}": str(value) for name, value in variables.items() if value}}
        env["PYTHONIOENCODING"] = "utf-8"  # on Windows, Python would use the system's code page for a pipe
        try:
            # In a session of its own, Ctrl-C does not reach it, and its answer can still arrive.
            return subprocess.Popen(
                self._argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self._folder, env=env, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise CallFailed(f"cannot start {self.target}: {error}") from None


def _command_failure(message: str, stdout: bytes | None, retryable: bool = True) -> CallFailed:
    received = {}
    if stdout:
        received["response"] = stdout.decode(errors="backslashreplace")
    return CallFailed(message, retryable=retryable, billed=True, received=received)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
