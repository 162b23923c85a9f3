"""Test the checks by damaging clean answers and `allows` examples, as models do.

Damage that gets no finding is a blind spot, and comes with a check to paste.
A check whose verdict changes when the same JSON is written another way is brittle.
No model is called and no file is changed.

exit codes: 0 the checks hold, 1 a blind spot or a brittle check, 2 error

examples:
  grade probe prompts/triage
  grade probe prompts/triage --as-of 2026-03-01
  grade probe --checks my.checks --answers saved.jsonl --seed 7 --format json
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, style_for
from markscheme.probe import json_report, text_report
from markscheme.probe.results import EXIT_CODES
from markscheme.probe.run import probe


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="choose other damage (default: 0)")
    flags.add_format(parser, ("text", "json"))
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    options = flags.options(arguments)
    probes = [probe(spec, options, arguments.seed) for spec in flags.specs(arguments)]
    for result in probes:
        print_faults(result.errors)
    is_json = arguments.format == "json"
    emit(arguments, json_report.render(probes) if is_json else text_report.render(probes, style_for(arguments)))
    return max(EXIT_CODES[result.verdict] for result in probes)
