"""`grade hook`: install the git hook, or run it."""

import contextlib
import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.cli.commands import load_command
from markscheme.diagnostics import Diagnostic, did_you_mean, user_error
from markscheme.hook.change import Change
from markscheme.hook.git import current_repository
from markscheme.report.terminal import Style
from markscheme.report.wording import VERDICTS

_SUBCOMMANDS = ("install", "uninstall")


def configure_hook(parser: ArgumentParser) -> None:
    """Add the arguments of `grade hook`."""
    parser.add_argument("files", nargs="*", metavar="install|uninstall|FILE", help="a command, or the changed files")
    parser.add_argument("--run", action="store_true", help="get the stale and missing answers, and stage them")
    parser.add_argument("--since", metavar="DATE|REV", help="check what changed since the branch left REV, or DATE")
    flags.add_fail_on(parser)


def run_hook(arguments: Namespace) -> int:
    """Check the suites that a change touches, offline, and print only what failed.

    With no FILE it checks what is staged. `grade hook install` makes git run it before each commit and merge.

    exit codes: 0 fine, 1 a check or an example fails, 2 error, 3 answers are stale or missing

    examples:
      grade hook install
      grade hook install --run              also refresh stale answers, within the cap
      grade hook install --fail-on new      let old findings pass, and refuse new ones
      grade hook uninstall
      grade hook prompts/triage/prompt.md   the suites that this file touches, as they are on disk
      grade hook --since origin/main        the suites that this branch touches
    """
    # Under pre-commit, every argument is a file's name.
    if len(arguments.files) == 1 and not os.environ.get("PRE_COMMIT"):
        word = arguments.files[0]
        if word in _SUBCOMMANDS:
            return _install_or_uninstall(word, arguments)
        if word.isalpha() and not os.path.lexists(word):
            raise user_error(f"`{word}` is no file, and no command of the hook", did_you_mean(word, _SUBCOMMANDS))
    return _check_change(arguments)


def _install_or_uninstall(subcommand: str, arguments: Namespace) -> int:
    from markscheme.hook.install import install, uninstall

    git = current_repository()
    if subcommand == "install":
        if arguments.since:
            message = "--since is ignored here, as the installed hook compares each commit with HEAD"
            output.print_warnings([Diagnostic(message, "in CI, run `grade hook --since REV`")])
        hook_flags = []
        if arguments.run:
            hook_flags.append("--run")
        if arguments.fail_on:
            hook_flags += ["--fail-on", arguments.fail_on]
        output.write_lines(install(git, hook_flags))
    else:
        output.write_lines(uninstall(git))
    return exit_codes.OK


def _check_change(arguments: Namespace) -> int:
    style = Style.of(sys.stdout)
    since = arguments.since or os.environ.get("PRE_COMMIT_FROM_REF")
    change = Change(arguments.files, since, style, fail_on_new=bool(arguments.fail_on))
    verdicts = ["ship"]  # a change that touches no suite passes
    for result in change.verify(_refresh_answers if arguments.run else None):
        verdicts.append(result.verdict)
        if result.lines:
            verdict = style.paint(VERDICTS[result.verdict], result.verdict)
            heading = f"━━ {style.paint(result.label, 'bold')} → {verdict}"
            output.write("\n".join([heading, *result.lines]).rstrip() + "\n")
    return exit_codes.for_verdicts(verdicts)


def _refresh_answers(suite: str, arms: Sequence[str]) -> None:
    """Do `grade run` for these arms. Its report is dropped, since the hook grades again and shows what failed."""
    parser, run = load_command("run")
    with contextlib.redirect_stdout(io.StringIO()):
        run(parser.parse_args(["--format=text", *(f"--arm={arm}" for arm in arms), "--", suite]))
