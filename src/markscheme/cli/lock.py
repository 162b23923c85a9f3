"""Freeze the criteria and the answer key in grade.lock. From then on, criteria change only by new dated files.

Run it again to lock new files and cases too.

examples:
  grade lock prompts/triage
  grade lock prompts/triage --amend "t-17 was keyed to the wrong order"
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import write
from markscheme.diagnostics import display_path, fault, printable
from markscheme.history.lock import append_lock_entry, build_lock_entry, read_suite_lock
from markscheme.history.log import describe_lock_entry
from markscheme.suite.loaded import LoadedSuite


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser)
    parser.add_argument("--amend", metavar="REASON", help="accept a change to the answer key, and record why")


def run(arguments: Namespace) -> int:
    specs = flags.specs(arguments)
    if arguments.amend is not None and specs[1:]:
        raise fault(f"there are {len(specs)} suites here", f"amend one at a time, such as {specs[0].label}")
    suites = [LoadedSuite(spec._replace(checks=()), heed_lock=False) for spec in specs]
    locks = {lock.path: (suite, lock) for suite in suites for lock in [read_suite_lock(suite)]}
    # Nothing is written until every suite is known to be sound.
    for lock, entry in [(lock, build_lock_entry(suite, lock, arguments.amend)) for suite, lock in locks.values()]:
        done = "up to date, so nothing was added"
        if entry:
            append_lock_entry(lock, entry)
            done = f"{'amended:' if entry.reason else 'locked'} {describe_lock_entry(entry, lock)}"
        write(printable(f"{display_path(lock.path)}: {done}") + "\n")
    return 0
