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
