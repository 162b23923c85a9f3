"""The `grade` command: choose a subcommand, and turn every failure into a message and an exit code."""

from __future__ import annotations

import gc
import os
import sys

from markscheme.cli.commands import COMMANDS, load_command
from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, fault
from markscheme.version import __version__

_HELP = """\
usage: grade COMMAND [ARGUMENTS]

Grade LLM answers with code. One FATAL finding blocks shipping.

commands:
{commands}

examples:
  grade --rescore                          every suite below this folder
  grade --rescore prompts/triage --all     one suite, with every finding
  grade --rescore --checks my.checks --answers saved.jsonl --format json

exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete
`grade COMMAND --help` says more, and `grade --version` gives the version."""

_ERROR, _INTERRUPTED = 2, 130
_YOUNG_OBJECTS = 50_000  # parsed JSON holds no cycles, so frequent collections find nothing


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace", **({} if stream.isatty() else {"encoding": "utf-8"}))
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except MarkschemeError as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    except OSError as error:
        path = error.filename if isinstance(error.filename, str) else ""
        problem = Diagnostic(error.strerror or str(error), "check the path, its permissions and the disk", path)
        print(problem.render(), file=sys.stderr)
    except Exception as error:
        # Python's own exit code would be 1, which here means that the model failed.
        if os.environ.get("MARKSCHEME_DEBUG"):
            raise
        hint = "please report this; MARKSCHEME_DEBUG=1 shows where it happened"
        print(Diagnostic(f"markscheme itself failed: {error!r}", hint).render(), file=sys.stderr)
    return _ERROR


def _dispatch(argv: list[str]) -> int:
    first = argv[0] if argv else ""
    if first == "rescore":
        argv[0] = "--rescore"
    name = first if first in COMMANDS else "--rescore" if "--rescore" in argv else None
    if name is not None:
        argv.remove(name)
        parser, run = load_command(name)
        arguments = parser.parse_intermixed_args(argv)
        if "settle" in arguments:  # a default that depends on another flag
            arguments.settle(arguments)
        return run(arguments)
    if first in ("--version", "-V"):
        print(f"markscheme {__version__}")
        return 0
    if first in ("", "--help", "-h", "help"):
        commands = "\n".join(f"  {name:<12}{summary}" for name, (_, summary) in COMMANDS.items())
        print(_HELP.format(commands=commands), file=sys.stdout if first else sys.stderr)
        return 0 if first else _ERROR
    otherwise = "to grade saved answers, add --rescore; `grade --help` lists the commands"
    raise fault(f"`{first}` is not a command", did_you_mean(first, COMMANDS, otherwise))
