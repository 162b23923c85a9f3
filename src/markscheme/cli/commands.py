"""The commands. Each is a module here with `configure(parser)` and `run(arguments) -> int`.

Its docstring is its help.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from importlib import import_module
from typing import NoReturn

from markscheme.diagnostics import did_you_mean, fault

COMMANDS = {
    "--rescore": ("rescore", "grade saved answers, offline"),
    "init": ("init", "start a suite beside a prompt"),
    "run": ("run", "get the answers that are missing or stale, then grade"),
    "import": ("import_answers", "add saved answers to a suite's store"),
    "show": ("show", "one answer in full, with every check's outcome"),
    "compare": ("compare", "arms or answer files side by side"),
    "add": ("add", "turn a failure into a case, a trace and a check"),
    "prove": ("prove", "run the checks' own examples"),
    "probe": ("probe", "damage answers to find what the checks miss"),
    "lint": ("lint", "find checks that cannot do their job"),
    "fmt": ("fmt", "lay out check files"),
    "lock": ("lock", "freeze the criteria and the answer key"),
    "log": ("log", "the dated history of the criteria"),
    "ledger": ("ledger", "what was spent, by arm and day"),
    "preflight": ("preflight", "rehearse a paid run on a scratch copy"),
    "audit": ("audit", "print a prompt for an independent reviewer"),
    "hook": ("hook", "check the suites that a commit touches"),
    "schema": ("schema", "print the JSON Schema of a file format"),
    "completion": ("completion", "print a shell's completion script"),
}

Run = Callable[[argparse.Namespace], int]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = f"`{self.prog} --help` lists the flags"
        if message.startswith("unrecognized arguments: -"):
            hint = did_you_mean(message.split()[2].split("=")[0], self._option_string_actions, hint)
        raise fault(message, hint)


def load_command(name: str) -> tuple[Parser, Run]:
    module = import_module(f"markscheme.cli.{COMMANDS[name][0]}")
    description, _, examples = (module.__doc__ or "").partition("\nexamples:")
    parser = Parser(
        prog=f"grade {name}",
        description=description,
        epilog=f"examples:{examples}" if examples else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.configure(parser)
    return parser, module.run
