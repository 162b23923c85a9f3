"""`grade --rescore --since`, apart so that a plain rescore does not import it."""

from argparse import Namespace

from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, section, style_for
from markscheme.cli.progress import ProgressBar
from markscheme.diagnostics import fault
from markscheme.history.since import find_flips, flips_as_json, format_flips
from markscheme.model.report import EXIT_CODES, worst_verdict
from markscheme.report.json_report import json_line


def run_since(arguments: Namespace) -> int:
    if arguments.format not in ("text", "json"):
        raise fault(f"--since has no {arguments.format} format", "use --format text or json")
    options = flags.options(arguments)
    with ProgressBar() as progress:
        found = [find_flips(spec, options, arguments.since, progress) for spec in flags.specs(arguments)]
    style, text = style_for(arguments), ""
    for comparison in found:
        print_faults(comparison.report.faults)
        if arguments.format == "json":
            text += json_line(flips_as_json(comparison))
        else:
            text += section(comparison.report.suite, format_flips(comparison, style, arguments.all), len(found), style)
    emit(arguments, text)
    return EXIT_CODES[worst_verdict(comparison.report.verdict for comparison in found)]
