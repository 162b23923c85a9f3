"""The entry point of `grade`: choose a subcommand, and turn every failure into a message and an exit code."""

from __future__ import annotations

import gc
import os
import sys

from markscheme import exit_codes
from markscheme.cli.commands import COMMAND_GROUPS, COMMANDS, load_command
from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, user_error
from markscheme.version import __version__

_HELP = """\
usage: grade COMMAND [ARGUMENTS]

Grade LLM answers with code. One FATAL finding blocks shipping.

{commands}
examples:
  grade --rescore                          every suite below this folder
  grade --rescore prompts/triage --all     one suite, with every finding
  grade --rescore --checks my.checks --answers saved.jsonl --format json

exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete
`grade COMMAND --help` says more, and `grade --version` gives the version."""

_GC_THRESHOLD = 50_000  # parsed JSON holds no cycles, so frequent collections find nothing


def main(argv: list[str] | None = None) -> int:
    """Run `grade` with these arguments, by default the process's own, and return the exit code."""
    _configure_streams()
    gc.set_threshold(_GC_THRESHOLD)
    if argv is None:
        argv = sys.argv[1:]
    try:
        return _dispatch(list(argv))
    except MarkschemeError as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return exit_codes.INTERRUPTED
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
    return exit_codes.ERROR


def _configure_streams() -> None:
    """Write UTF-8 to files and pipes, and escape any character that a terminal cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _dispatch(argv: list[str]) -> int:
    if not argv or not (argv[0] or "--rescore" in argv):
        print(_format_help(), file=sys.stderr)
        return exit_codes.ERROR
    first, *rest = argv
    if first in COMMANDS:
        return _run_command(first, rest)
    if first == "rescore":
        return _run_command("--rescore", rest)
    if "--rescore" in argv:
        argv.remove("--rescore")
        return _run_command("--rescore", argv)
    if first in ("--version", "-V"):
        print(f"markscheme {__version__}")
        return exit_codes.OK
    if first in ("--help", "-h", "help"):
        print(_format_help())
        return exit_codes.OK
    otherwise = "to grade saved answers, add --rescore; `grade --help` lists the commands"
    raise user_error(f"`{first}` is not a command", did_you_mean(first, COMMANDS, otherwise))


def _run_command(name: str, argv: list[str]) -> int:
    parser, run = load_command(name)
    if not gc.get_freeze_count():
        gc.freeze()  # what has been imported lasts to the end, and walking it again as Python exits is slow
    words = parser.mark_file_names(argv)
    if "--" in words and any(word.startswith("-") for word in words[words.index("--") + 1 :]):
        arguments = parser.parse_args(words)  # `parse_intermixed_args` takes such a word for a flag, despite the `--`
    else:
        arguments = parser.parse_intermixed_args(words)
    if "resolve_format" in arguments:  # set by `flags.add_format`
        arguments.resolve_format(arguments)
    return run(arguments)


def _format_help() -> str:
    lines = []
    for title, commands in COMMAND_GROUPS.items():
        lines += [f"{title}:", *(f"  {name:<12}{command.summary}" for name, command in commands.items()), ""]
    return _HELP.format(commands="\n".join(lines))
