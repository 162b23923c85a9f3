"""The table of `grade`'s subcommands, and the loading of one.

A command named NAME is two functions in its module: `configure_NAME(parser)` adds its flags, and
`run_NAME(arguments)` does the work and returns the exit code. The docstring of `run_NAME` is the command's `--help`.

Commands that share a module import their own packages inside their functions, so that each starts quickly.
"""

from __future__ import annotations

import argparse
import os
import textwrap
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, NoReturn

from markscheme.diagnostics import did_you_mean, user_error


class Command(NamedTuple):
    """A subcommand's line in the table."""

    module: str
    """Its module in this package."""
    summary: str
    """Its line in `grade --help`."""


COMMAND_GROUPS = {
    "Set up a suite": {
        "init": Command("setup", "Start a suite beside a prompt."),
        "import": Command("setup", "Add answers from a file to a suite."),
        "add": Command("setup", "Turn a bad answer into a case and a check."),
    },
    "Get answers and grade them": {
        "run": Command("run", "Ask the model for missing or stale answers, then grade."),
        "--rescore": Command("results", "Grade saved answers without calling a model."),
        "show": Command("results", "Show one case, its answers and every check's outcome."),
        "compare": Command("results", "Compare models, prompts or files of answers."),
    },
    "Test the checks": {
        "review": Command("review", "Label answers in a live page."),
        "agree": Command("agree", "Compare the checks with people's labels."),
        "prove": Command("checks", "Run the examples that are written in the checks."),
        "probe": Command("checks", "Damage good answers to find what the checks miss."),
        "lint": Command("checks", "Find checks that cannot do their job."),
        "fmt": Command("fmt", "Format check files."),
    },
    "Track changes": {
        "lock": Command("history", "Freeze the checks and the answer key."),
        "log": Command("history", "List the changes to the checks by date."),
        "hook": Command("hook", "Check the suites that a git commit touches."),
    },
    "Before and after a paid run": {
        "preflight": Command("paid_runs", "Rehearse a paid run without spending anything."),
        "audit": Command("paid_runs", "Print a prompt that asks a reviewer to check the suite."),
        "ledger": Command("paid_runs", "Show what was spent, by arm and day."),
    },
    "Set up other tools": {
        "schema": Command("schema", "Print the JSON Schema of a file format."),
        "completion": Command("completion", "Print a completion script for a shell."),
    },
}
COMMANDS = {name: command for group in COMMAND_GROUPS.values() for name, command in group.items()}

RunCommand = Callable[[argparse.Namespace], int]


class Parser(argparse.ArgumentParser):
    """An argument parser that raises MarkschemeError, with a hint, where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        """Raise argparse's message, and suggest the nearest flag for an unknown one."""
        hint = f"`{self.prog} --help` lists the flags"
        if message.startswith("unrecognized arguments: -"):
            flag = message.removeprefix("unrecognized arguments: ").split()[0].partition("=")[0]
            hint = did_you_mean(flag, self._option_string_actions, hint)
        raise user_error(message, hint)

    def mark_file_names(self, words: list[str]) -> list[str]:
        """Return the words with `./` before each name of a file that would be taken for a flag.

        pre-commit passes file names with no `--` before them. Under it, a file named like a real flag is a file too.
        """
        flags = {"-", "--"}
        if not os.environ.get("PRE_COMMIT"):
            flags.update(self._option_string_actions)
        files = {word for word in words if word.startswith("-") and word not in flags and os.path.lexists(word)}
        return [f"./{word}" if word in files else word for word in words]


def load_command(name: str) -> tuple[Parser, RunCommand]:
    """Import a command, and return its argument parser and the function that runs it."""
    module = import_module(f"markscheme.cli.{COMMANDS[name].module}")
    word = name.removeprefix("--")
    run: RunCommand = getattr(module, f"run_{word}")
    first_line, _, rest = (run.__doc__ or "").partition("\n")
    description, heading, examples = f"{first_line}\n{textwrap.dedent(rest)}".partition("\nexamples:")
    parser = Parser(
        prog=f"grade {name}",
        description=description,
        epilog=heading.lstrip() + examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    getattr(module, f"configure_{word}")(parser)
    return parser, run
