"""`grade agree`: compare the checks' grades with people's labels."""

from argparse import ArgumentParser, Namespace

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.report.json_report import json_line


def configure_agree(parser: ArgumentParser) -> None:
    """Add the arguments of `grade agree`."""
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    parser.add_argument("--labels", metavar="FIELD", help="read the labels from this column of the answers")
    flags.add_report(parser, ("text", "json"))


def run_agree(arguments: Namespace) -> int:
    """Compare the checks with people's labels, from `grade review` or from a column of the answers.

    An escape is labelled bad and graded clean. A false alarm is labelled clean and has a finding.
    No model is called and no file is changed.

    exit codes: 0 compared; 1 an answer labelled fatal is graded clean; 2 error, or no labels; 3 incomplete

    examples:
      grade agree prompts/triage
      grade agree prompts/triage --arm small --all
      grade agree --checks my.checks --answers saved.csv --labels verdict
    """
    from markscheme.agreement.json_report import agreement_json
    from markscheme.agreement.run import measure_agreement
    from markscheme.agreement.text_report import TextReport

    options, style = flags.grading_options(arguments), output.output_style(arguments)
    results = [measure_agreement(spec, options, arguments.labels) for spec in flags.specs(arguments)]
    text = ""
    for result in results:
        output.print_diagnostics(result.errors)
        if arguments.format == "json":
            text += json_line(agreement_json(result))
        else:
            lines = TextReport(result, style).lines()
            text += output.format_suite_section(result.suite, lines, len(results), style)
    output.write_output(arguments, text)
    return exit_codes.worst(result.exit_code for result in results)
