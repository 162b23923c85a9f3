"""Start a suite beside a prompt: a config, a case and today's check file. Nothing is overwritten.

examples:
  grade init                                          in this folder, with a prompt to start from
  grade init prompts/triage/prompt.md
  grade init prompts/triage/prompt.md --from saved.jsonl   draft checks that hold on real answers
"""

import shlex
from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import print_faults, write
from markscheme.diagnostics import fault, plural, printable
from markscheme.scaffold.init import InitPlan, locate_suite
from markscheme.suite.loaded import SuiteSpec


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="?", default=".", metavar="PROMPT", help="a prompt or its folder (default: .)")
    parser.add_argument(
        "--from", action="append", dest="answers", metavar="ANSWERS", help="draft checks from these answers; repeatable"
    )
    parser.add_argument("--cases", metavar="PATH", help="the cases that those answers join by id")
    flags.add_columns(parser)


def run(arguments: Namespace) -> int:
    plan = InitPlan(*locate_suite(arguments.prompt))
    if arguments.answers:
        columns, sheets = dict(arguments.map or ()), tuple(arguments.sheet or ())
        spec = SuiteSpec(cases=arguments.cases, columns=columns, encoding=arguments.encoding, sheets=sheets)
        plan.add_from_answers(spec, arguments.answers)
    elif arguments.cases or arguments.map:
        raise fault("--cases and --map say how to read answers", "name the answers with --from")
    else:
        plan.add_starter_files()
    lines = list(plan.write()) or ["the suite is complete, and nothing was changed"]
    if arguments.answers:
        lines.append(f"drafted {plural(sum(not draft.failed_ids for draft in plan.drafts), 'check')}")
        for draft in plan.drafts:
            if draft.failed_ids:
                lines.append(f"left out {draft.name!r}: it fails on {draft.format_failed_ids()}")
    lines += [f"note: {note}" for note in plan.notes]
    suite = [] if plan.layout.label == "." else [plan.layout.label]
    lines.append(f"next: {shlex.join(['grade', '--rescore' if plan.has_answers else 'run', *suite])}")
    print_faults(plan.warnings, "warning")
    write("".join(f"{printable(line)}\n" for line in lines))
    return 0
