"""Any program as a model: the prompt on standard input, the answer on standard output, and no shell."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row
from markscheme.runner.faults import arm_fault
from markscheme.runner.providers.base import DEFAULT_TIMEOUT, CallFailed, Provider, ProviderRequest
from markscheme.suite.arm_code import command_words
from markscheme.suite.loaded import LoadedSuite

_LAST_LINES = 3


class Command(Provider):
    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        self._name, self._folder = name, suite.resolve(".")
        try:
            program, *arguments = command_words(arm.command or [])
        except ValueError:
            hint = 'write it as a list: command = ["python", "answer.py"]'
            raise arm_fault(suite, name, "has a `command` that cannot be split into words", hint, "command") from None
        found = shutil.which(suite.resolve(program) if os.path.dirname(program) else program)
        if found is None:
            hint = f'it must be executable, and on the PATH; a file in the suite is "./{os.path.basename(program)}"'
            raise arm_fault(suite, name, f"cannot find the program {program!r}", hint, "command")
        super().__init__(arm, os.path.basename(program))
        self._words = [os.path.abspath(found), *arguments]
        self._running: set[subprocess.Popen[bytes]] = set()

    def ask(self, question: ProviderRequest) -> Row:
        process = self._start(question)
        seconds = self.arm.timeout or DEFAULT_TIMEOUT
        self._running.add(process)
        try:
            with process:
                try:
                    out, err = process.communicate(question.text.encode(errors="replace"), seconds)
                except subprocess.TimeoutExpired as error:
                    _kill(process)
                    raise _failed(f"timed out after {seconds:g} seconds", error.stdout) from None
        finally:
            self._running.discard(process)
        if process.returncode:
            said = " ".join(err.decode(errors="replace").strip().splitlines()[-_LAST_LINES:])
            raise _failed(f"{self.target} exited with {process.returncode}: {said}".removesuffix(": "), out)
        # A program does not say why it stopped, so the answer has no `finish`.
        return {"output": out.decode(errors="backslashreplace")}

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)

    def _start(self, question: ProviderRequest) -> subprocess.Popen[bytes]:
        request, pipe = question.request, subprocess.PIPE
        parameters = {**self.arm.parameters, **self.settings(question)}
        told = {
            "ID": question.id,
            "ARM": self._name,
            "REPEAT": str(question.repeat),
            "MODEL": self.arm.model,
            "SYSTEM": request.system,
            "PARAMETERS": parameters and dumps(parameters),
            "TOOLS": request.tools and dumps(request.tools),
            "SCHEMA": request.schema and dumps(request.schema),
        }
        env = {**os.environ, **{f"GRADE_{name}": str(value) for name, value in told.items() if value}}
        try:
            # In a session of its own, Ctrl-C does not reach it, and its answer can still arrive.
            return subprocess.Popen(
                self._words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self._folder, env=env, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise CallFailed(f"cannot start {self.target}: {error}") from None


def _failed(message: str, out: bytes | None) -> CallFailed:
    kept = {"response": out.decode(errors="backslashreplace")} if out else {}
    return CallFailed(message, retry=True, billed=True, kept=kept)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
