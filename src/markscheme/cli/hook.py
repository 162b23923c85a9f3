"""Check the suites that a change touches, offline, and print only what failed.

With no FILE it judges what is staged. `grade hook install` makes git run it before each commit.

exit codes: 0 fine, 1 a check or an example fails, 2 error, 3 answers are stale or missing

examples:
  grade hook install
  grade hook install --run              also refresh stale answers, within the cap
  grade hook uninstall
  grade hook prompts/triage/prompt.md   the suites that this file touches, as they are on disk
  grade hook --since origin/main        the suites that this branch touches
"""

import contextlib
import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from markscheme.cli.commands import load_command
from markscheme.cli.output import write
from markscheme.diagnostics import did_you_mean, fault, printable
from markscheme.hook.change import Change
from markscheme.hook.git import current_repository
from markscheme.model.report import EXIT_CODES, worst_verdict
from markscheme.report.terminal import Style
from markscheme.report.wording import VERDICTS

_COMMANDS = ("install", "uninstall")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="install|uninstall|FILE", help="a command, or the changed files")
    parser.add_argument("--run", action="store_true", help="get the stale and missing answers, and stage them")
    parser.add_argument("--since", metavar="REV|DATE", help="judge what changed since the branch left REV, or DATE")


def run(arguments: Namespace) -> int:
    # Under pre-commit, every word is a file's name.
    word = arguments.files[0] if len(arguments.files) == 1 and not os.environ.get("PRE_COMMIT") else "."
    if word in _COMMANDS:
        from markscheme.hook.install import install, uninstall

        git = current_repository()
        write(printable(install(git, arguments.run) if word == "install" else uninstall(git)) + "\n")
        return 0
    if word.isalpha() and not os.path.lexists(word):
        raise fault(f"`{word}` is no file, and no command of the hook", did_you_mean(word, _COMMANDS))
    style = Style.of(sys.stdout)
    change = Change(arguments.files, arguments.since or os.environ.get("PRE_COMMIT_FROM_REF"), style)
    verdicts = ["ship"]
    for result in change.verify(_refresh if arguments.run else None):
        verdicts.append(result.verdict)
        if result.lines:
            verdict = style.paint(VERDICTS[result.verdict], result.verdict)
            write("\n".join([f"━━ {style.paint(result.label, 'bold')} → {verdict}", *result.lines]).rstrip() + "\n")
    return EXIT_CODES[worst_verdict(verdicts)]


def _refresh(suite: str, arms: Sequence[str]) -> None:
    parser, run_suite = load_command("run")
    # Its report is dropped, since the hook grades again and shows only what failed.
    with contextlib.redirect_stdout(io.StringIO()):
        run_suite(parser.parse_args(["--format=text", *(f"--arm={arm}" for arm in arms), "--", suite]))
