"""The commands that create or extend a suite: `grade init`, `grade import` and `grade add`."""

from __future__ import annotations

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import display_path, plural, user_error
from markscheme.model.finding import GRADES
from markscheme.model.json_text import loads
from markscheme.suite.layout import suites_in

if TYPE_CHECKING:
    from markscheme.importing.apply import Imported
    from markscheme.scaffold.init import InitPlan


def configure_init(parser: ArgumentParser) -> None:
    """Add the arguments of `grade init`."""
    parser.add_argument("prompt", nargs="?", default=".", metavar="PROMPT", help="a prompt or its folder (default: .)")
    parser.add_argument(
        "--from",
        action="append",
        dest="answers",
        metavar="ANSWERS",
        help="draft checks from these answers, repeatable; or convert this promptfoo config",
    )
    parser.add_argument("--cases", metavar="PATH", help="a file of cases, matched to those answers by id")
    flags.add_columns(parser)


def run_init(arguments: Namespace) -> int:
    """Start a suite beside a prompt, with a config, a case and today's check file. Nothing is overwritten.

    examples:
      grade init                                               in this folder, with a prompt to start from
      grade init prompts/triage/prompt.md
      grade init prompts/triage/prompt.md --from saved.jsonl   draft checks that hold on real answers
      grade init support --from promptfooconfig.yaml           convert a promptfoo config
    """
    from markscheme.scaffold.init import InitPlan, locate_suite
    from markscheme.scaffold.promptfoo.config import is_config

    plan = InitPlan(*locate_suite(arguments.prompt))
    if any(map(is_config, arguments.answers or ())):
        return _init_from_promptfoo(plan, arguments)
    if arguments.answers:
        plan.add_from_answers(flags.base_spec(arguments), arguments.answers)
    elif arguments.cases or arguments.map:
        raise user_error("--cases and --map say how to read answers", "name the answers with --from")
    else:
        plan.add_starter_files()
    lines = plan.write() or ["the suite is complete, and nothing was changed"]
    if arguments.answers:
        lines.append(f"drafted {plural(sum(not draft.failed_ids for draft in plan.drafts), 'check')}")
        for draft in plan.drafts:
            if draft.failed_ids:
                lines.append(f"left out {draft.name!r}: it fails on {draft.format_failed_ids()}")
    lines += [f"note: {note}" for note in plan.notes]
    next_command = ["grade", "--rescore" if plan.has_answers else "run"]
    if plan.layout.label != ".":
        next_command.append(plan.layout.label)
    lines.append(f"next: {shlex.join(next_command)}")
    output.print_warnings(plan.warnings)
    output.write_lines(lines)
    return exit_codes.OK


def _init_from_promptfoo(plan: InitPlan, arguments: Namespace) -> int:
    from markscheme.scaffold.promptfoo.convert import add_from_config

    if len(arguments.answers) > 1 or arguments.cases or arguments.map:
        hint = "leave out --cases, --map and any other --from; `grade import` adds answers afterwards"
        raise user_error("a promptfoo config is converted by itself", hint)
    if os.path.abspath(arguments.prompt) != os.path.abspath(plan.layout.folder):
        hint = "name a folder; end a new one's name with / if it has a dot"
        raise user_error("a promptfoo config brings its own prompts", hint, arguments.prompt)
    summary = add_from_config(plan, arguments.answers[0])
    suite = shlex.quote(plan.layout.label)
    next_step = f"next: grade run {suite} --dry-run, or grade --rescore {suite} --answers RESULTS.json"
    output.write_lines([*plan.write(), *summary, next_step])
    return exit_codes.OK


def configure_import(parser: ArgumentParser) -> None:
    """Add the arguments of `grade import`."""
    parser.add_argument("file", metavar="FILE", help="a file or a folder of answers, or - for standard input")
    flags.add_suites(parser, one=True)
    parser.add_argument("--arm", metavar="NAME", help="the arm to store them under (default: the file's own)")
    flags.add_columns(parser)
    parser.add_argument("--add-cases", action="store_true", help="also add the file's cases that the suite lacks")
    parser.add_argument("--again", action="store_true", help="store answers as fresh even if they equal stale ones")
    parser.add_argument("--ignore-input", action="store_true", help="do not compare the file's inputs with the cases'")


def run_import(arguments: Namespace) -> int:
    """Add saved answers to a suite's store. They are recorded as answers to today's prompt.

    FILE is anything that --answers takes. Importing it again adds nothing.

    exit codes: 0 all imported, 2 something was not

    examples:
      grade import batch_output.jsonl --arm small
      grade import results.xlsx prompts/triage --arm baseline --map output=Response
    """
    from markscheme.importing.apply import import_answers
    from markscheme.importing.plan import ImportOptions

    if arguments.arm is not None and not arguments.arm.strip():
        raise user_error("--arm is empty", "give the arm a name, as in --arm baseline")
    flags.accept_suite_first(arguments, "file")
    # The search for suites looks for cases or answers, which a folder of check files lacks until its first import.
    if not arguments.suites and suites_in(".", os.listdir()):
        arguments.suites = ["."]
    suite = flags.load_one_suite(arguments)
    options = ImportOptions(arguments.arm, arguments.add_cases, arguments.again, arguments.ignore_input)
    result = import_answers(suite, arguments.file, options)
    diagnostics = result.plan.read_diagnostics
    output.print_warnings([*suite.references.notices, *diagnostics.warnings])
    output.print_diagnostics(diagnostics.faults)
    output.write_lines(_import_summary(result))
    return exit_codes.choose(error=diagnostics.fault_count > 0)


def _import_summary(result: Imported) -> Iterator[str]:
    from markscheme.importing.apply import arm_heading

    plan, counts, config = result.plan, result.plan.counts, display_path(result.config_file)
    imported = f"Imported {plural(counts['answers'], 'answer')}"
    if plan.arms:
        imported += f" as {', '.join(plan.arms)}"
    yield imported + "."
    if plan.new_cases:
        yield f"Wrote {plural(len(plan.new_cases), 'case')} to {display_path(result.cases_file)}."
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
    for arm in result.listed:
        yield f"Added {arm_heading(arm)} to {config}, so that it counts; `gate = false` there makes it a baseline."
    if result.retired:
        yield f"Removed what `grade init` had made up: {' and '.join(result.retired)}."
    for arm in result.unlisted:
        yield f"{arm} does not count towards the verdict until {config} has the line {arm_heading(arm)}"
    if plan.rows:
        yield f"Next: grade --rescore {plan.suite.label}"


def configure_add(parser: ArgumentParser) -> None:
    """Add the arguments of `grade add`."""
    parser.add_argument("trace", metavar="TRACE", help="a file, `-`, or a stored answer's id")
    flags.add_suites(parser, one=True)
    parser.add_argument("--name", required=True, metavar="SLUG", help="the name of the case, the files and the check")
    parser.add_argument("--input", metavar="JSON", help="the case's input, as JSON or plain text")
    parser.add_argument("--expected", metavar="JSON", help="the case's answer key, as JSON or plain text")
    parser.add_argument("--grade", choices=GRADES, default="fatal", help="the check's grade (default: fatal)")
    parser.add_argument("--because", metavar="TEXT", help="the harm that the answer did")
    parser.add_argument("--date", metavar="DATE", help="the new file's date (default: today)")
    flags.add_sources(parser)
    flags.add_arm(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="which of a stored answer's repeats")
    flags.add_reveal(parser)


def run_add(arguments: Namespace) -> int:
    """Save a bad answer as a case and a trace, and start a check for it in a dated file. Nothing is overwritten.

    TRACE is a file, `-` for standard input, or a stored answer's id. A file holds a stored answer, or raw text.
    With --answers, it is the id of an answer there.

    examples:
      grade add failure.json --name swapped-digits
      grade add t-17 prompts/triage --arm small --name swapped-digits
      grade add reply.txt --name wrong-total --input '{"claim": "Lunch, $18"}' --expected '{"pay": 18}'
    """
    from markscheme.history.add import AddOptions, add_failure, read_failure

    flags.accept_suite_first(arguments, "trace")
    suite = flags.load_one_suite(arguments)
    sources = flags.grading_options(arguments)
    trace = read_failure(suite, arguments.trace, sources, arguments.repeat)
    for name in ("input", "expected"):
        if (text := getattr(arguments, name)) is not None:
            trace[name] = _parse_json_or_text(text, name)
    options = AddOptions(arguments.name, arguments.date or date.today().isoformat(), arguments.grade, arguments.because)
    added = add_failure(suite, trace, options, sources)
    output.write_lines([*added.written, "", *(f"to do: {step}" for step in added.to_do)])
    return exit_codes.OK


def _parse_json_or_text(text: str, flag: str) -> Any:
    """A flag's value as JSON, or else as plain text. Text that starts like an object must be valid JSON."""
    try:
        return loads(text)
    except ValueError as error:
        if text.lstrip().startswith("{"):
            raise user_error(f"--{flag} is not valid JSON: {error}", "put keys and strings in double quotes") from None
        return text
