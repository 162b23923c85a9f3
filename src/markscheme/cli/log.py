"""Print the dated history of the criteria: what was added, replaced, retired, locked and amended, and why.

examples:
  grade log prompts/triage
  grade log --format json
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby

from markscheme.cli import flags
from markscheme.cli.output import print_faults, section, write
from markscheme.diagnostics import printable
from markscheme.history.lock import find_lock_errors, read_suite_lock
from markscheme.history.log import LogItem, build_log
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style
from markscheme.suite.loaded import LoadedSuite

_FORMAT = 1


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser)
    flags.add_criteria(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")


def run(arguments: Namespace) -> int:
    specs, style = flags.specs(arguments), Style.of(sys.stdout)
    for spec in specs:
        suite = LoadedSuite(spec, heed_lock=False)
        lock = read_suite_lock(suite) if suite.layout else None
        events = build_log(suite, lock)
        print_faults(find_lock_errors(suite, lock) if lock else (), "warning")
        if arguments.format == "json":
            write(json_line({"format": _FORMAT, "suite": suite.label, "events": [e._asdict() for e in events]}))
        else:
            write(section(suite.label, _lines(events, style), len(specs), style))
    return 0


def _lines(events: list[LogItem], style: Style) -> Iterator[str]:
    for (date, file), together in groupby(events, lambda event: (event.date, event.file)):
        yield style.paint(date or "undated", "bold") + style.paint(f" · {file}", "dim")
        for event in together:
            yield f"  {event.action:<9}{printable(event.what)}"
            yield from [f"  {'':<9}{style.paint(f'because {event.why}', 'dim')}"] if event.why else ()
