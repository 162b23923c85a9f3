"""Add saved answers to a suite's store, stamped as made by today's prompt.

FILE is anything that --answers takes. Importing it again adds nothing.

exit codes: 0 all imported, 2 something was not

examples:
  grade import batch_output.jsonl --arm small
  grade import results.xlsx prompts/triage --arm baseline --map output=Response
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from markscheme.cli import flags
from markscheme.cli.output import print_faults, write
from markscheme.diagnostics import display_path, fault, plural, printable
from markscheme.importing.apply import Imported, arm_heading, import_answers
from markscheme.importing.plan import ImportOptions
from markscheme.suite.layout import suites_in


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file or a folder of answers, or - for standard input")
    flags.add_suites(parser, one=True)
    parser.add_argument("--arm", metavar="NAME", help="the arm to store them under (default: the file's own)")
    flags.add_columns(parser)
    parser.add_argument("--add-cases", action="store_true", help="also add the file's cases that the suite lacks")
    parser.add_argument("--again", action="store_true", help="answers that equal stale ones were given anew")
    parser.add_argument("--ignore-input", action="store_true", help="do not compare the file's inputs with the cases'")


def run(arguments: Namespace) -> int:
    if arguments.arm is not None and not arguments.arm.strip():
        raise fault("--arm is empty", "give the arm a name, as in --arm baseline")
    flags.unswap(arguments, "file")
    # Until its first import, a folder of check files has no data by which a search would know it for a suite.
    arguments.suites = arguments.suites or (["."] if suites_in(".", os.listdir()) else [])
    suite = flags.one_suite(arguments)
    wishes = ImportOptions(arguments.arm, arguments.add_cases, arguments.again, arguments.ignore_input)
    done = import_answers(suite, arguments.file, wishes)
    read_diagnostics = done.plan.read_diagnostics
    print_faults([*suite.references.notices, *read_diagnostics.warnings], "warning")
    print_faults(read_diagnostics.faults)
    write("".join(printable(line) + "\n" for line in _summary(done)))
    return 2 if read_diagnostics.fault_count else 0


def _summary(done: Imported) -> Iterator[str]:
    plan, counts, config = done.plan, done.plan.counts, display_path(done.config_file)
    arms = f" as {', '.join(plan.arms)}" if plan.arms else ""
    yield f"Imported {plural(counts['answers'], 'answer')}{arms}."
    if plan.new_cases:
        yield f"Wrote {plural(len(plan.new_cases), 'case')} to {display_path(done.cases_file)}."
    if counts["known"]:
        yield f"Already stored: {counts['known']:,}."
    if counts["stale"]:
        yield f"Still stale: {counts['stale']:,}. If today's prompt gave the very same answers, add --again."
    if counts["replacing"]:
        yield f"Graded in place of earlier answers, which stay stored: {counts['replacing']:,}."
    if counts["errors"]:
        yield f"Errors in place of an answer, which stay unanswered: {counts['errors']:,}."
    if plan.arms_left_out:
        yield f"Left out, as --arm names another: {', '.join(plan.arms_left_out)}."
    for arm in done.listed:
        yield f"Added {arm_heading(arm)} to {config}, so that it counts; `gate = false` there makes it a baseline."
    if done.retired:
        yield f"Removed what `grade init` had made up: {' and '.join(done.retired)}."
    for arm in done.unlisted:
        yield f"{arm} does not count towards the verdict until {config} has the line {arm_heading(arm)}"
    if plan.rows:
        yield f"Next: grade --rescore {plan.suite.label}"
