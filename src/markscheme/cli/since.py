"""`grade --rescore --since`, apart so that a plain rescore does not import it."""

from argparse import Namespace

from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, style_for
from markscheme.cli.progress import ProgressBar
from markscheme.cli.sections import section
from markscheme.diagnostics import fault
from markscheme.history.flips import compare
from markscheme.history.wording import comparison_json, comparison_lines
from markscheme.replay.report import EXIT_CODES, gravest
from markscheme.report.json_report import json_line


def run_since(arguments: Namespace) -> int:
    if arguments.format not in ("text", "json"):
        raise fault(f"--since has no {arguments.format} format", "use --format text or json")
    options = flags.options(arguments)
    with ProgressBar() as progress:
        found = [compare(recipe, options, arguments.since, progress) for recipe in flags.recipes(arguments)]
    style, text = style_for(arguments), ""
    for comparison in found:
        print_faults(comparison.report.faults)
        if arguments.format == "json":
            text += json_line(comparison_json(comparison))
        else:
            text += section(
                comparison.report.suite, comparison_lines(comparison, style, arguments.all), len(found), style
            )
    emit(arguments, text)
    return EXIT_CODES[gravest(comparison.report.verdict for comparison in found)]
