"""The commands for the history of a suite's criteria: `grade lock` and `grade log`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import display_path, escape_unprintable, user_error
from markscheme.files.atomic import all_or_nothing
from markscheme.history.lock import append_lock_entry, build_lock_entry, find_lock_errors, read_suite_lock
from markscheme.history.log import LogItem, build_log, describe_lock_entry
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style
from markscheme.suite.loaded import LoadedSuite

_LOG_JSON_FORMAT = 1


def configure_lock(parser: ArgumentParser) -> None:
    """Add the arguments of `grade lock`."""
    flags.add_suites(parser)
    parser.add_argument("--amend", metavar="REASON", help="accept a change to the answer key, and record why")


def run_lock(arguments: Namespace) -> int:
    """Freeze the criteria and the answer key in grade.lock. From then on, criteria change only by new dated files.

    Run it again to lock new files and cases too.

    examples:
      grade lock prompts/triage
      grade lock prompts/triage --amend "t-17 was keyed to the wrong order"
    """
    specs = flags.specs(arguments)
    if arguments.amend is not None and len(specs) > 1:
        raise user_error(f"there are {len(specs)} suites here", f"amend one at a time, such as {specs[0].label}")
    suites = [LoadedSuite(spec._replace(checks=()), heed_lock=False) for spec in specs]
    by_lock_path = {}
    for suite in suites:
        lock = read_suite_lock(suite)
        by_lock_path[lock.path] = suite, lock
    # Every entry is worked out first, so that an error in one suite leaves all the locks as they were.
    entries = [(lock, build_lock_entry(suite, lock, arguments.amend)) for suite, lock in by_lock_path.values()]
    with all_or_nothing(by_lock_path):
        for lock, entry in entries:
            if entry:
                append_lock_entry(lock, entry)
    for lock, entry in entries:
        result = "up to date, so nothing was added"
        if entry:
            verb = "amended:" if entry.reason else "locked"
            result = f"{verb} {describe_lock_entry(entry, lock)}"
        output.write_lines([f"{display_path(lock.path)}: {result}"])
    return exit_codes.OK


def configure_log(parser: ArgumentParser) -> None:
    """Add the arguments of `grade log`."""
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_text_or_json(parser)


def run_log(arguments: Namespace) -> int:
    """Print the dated history of the criteria: what was added, replaced, retired, locked and amended, and why.

    examples:
      grade log prompts/triage
      grade log --format json
    """
    specs, style = flags.specs(arguments), Style.of(sys.stdout)
    for spec in specs:
        suite = LoadedSuite(spec, heed_lock=False)
        lock = read_suite_lock(suite) if suite.layout else None
        events = build_log(suite, lock)
        if lock:
            output.print_warnings(find_lock_errors(suite, lock))
        if arguments.format == "json":
            records = [event._asdict() for event in events]
            output.write(json_line({"format": _LOG_JSON_FORMAT, "suite": suite.label, "events": records}))
        else:
            output.write(output.format_suite_section(suite.label, _event_lines(events, style), len(specs), style))
    return exit_codes.OK


def _event_lines(events: list[LogItem], style: Style) -> Iterator[str]:
    for (date, file), group in groupby(events, lambda event: (event.date, event.file)):
        yield style.paint(date or "undated", "bold") + style.paint(f" · {file}", "dim")
        for event in group:
            yield f"  {event.action:<9}{escape_unprintable(event.what)}"
            if event.why:
                yield f"  {'':<9}{style.paint(f'because {event.why}', 'dim')}"
