"""`grade --rescore --since`, apart so that a plain rescore does not import it."""

import sys
from argparse import Namespace

from markscheme.cli import flags
from markscheme.cli.output import print_faults, save, write
from markscheme.cli.progress import ProgressBar
from markscheme.cli.sections import section
from markscheme.diagnostics import fault
from markscheme.history.flips import compare
from markscheme.history.wording import comparison_json, comparison_lines
from markscheme.replay.report import EXIT_CODES, gravest
from markscheme.report.json_report import json_line
from markscheme.report.style import Style


def run_since(arguments: Namespace) -> int:
    if arguments.format not in ("text", "json"):
        raise fault(f"--since has no {arguments.format} format", "use --format text or json")
    options, to_terminal = flags.options(arguments), arguments.output in (None, "-")
    with ProgressBar() as progress:
        found = [compare(recipe, options, arguments.since, progress) for recipe in flags.recipes(arguments)]
    style, text = Style.of(sys.stdout) if to_terminal else Style(), ""
    for comparison in found:
        print_faults(comparison.report.faults)
        if arguments.format == "json":
            text += json_line(comparison_json(comparison))
        else:
            text += section(
                comparison.report.suite, comparison_lines(comparison, style, arguments.all), len(found), style
            )
    if to_terminal:
        write(text)
    else:
        save(arguments, text)
    return EXIT_CODES[gravest(comparison.report.verdict for comparison in found)]
