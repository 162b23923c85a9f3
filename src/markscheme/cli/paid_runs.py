"""The commands for before and after a paid run: `grade preflight`, `grade audit` and `grade ledger`."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import escape_unprintable
from markscheme.report.json_report import json_line
from markscheme.report.terminal import log_text
from markscheme.suite.loaded import LoadedSuite


def configure_preflight(parser: ArgumentParser) -> None:
    """Add the arguments of `grade preflight`."""
    flags.add_suites(parser, one=True)


def run_preflight(arguments: Namespace) -> int:
    """Go through the checklist for a paid run, with mock arms and a scratch store. No model is called.

    An item that only a person can confirm is shown as open, and does not set the exit code.

    exit codes: 0 ready, 1 an item failed, 2 error, 3 something is still to do

    examples:
      grade preflight prompts/triage
    """
    from markscheme.preflight.checklist import run_checklist

    states: Counter[str] = Counter()
    for item in run_checklist(flags.load_one_suite(arguments)):
        states[item.state] += 1
        output.write(log_text([f"{item.state:<8}{item.title}", f"{'':<8}{escape_unprintable(item.evidence)}"]))
    counts = f"{states['ok']} ok · {states['FAILED']} failed · {states['to do']} to do · {states['open']} open"
    output.write(f"\n{counts}\n")
    return exit_codes.choose(failed=states["FAILED"] > 0, incomplete=states["to do"] > 0)


def configure_audit(parser: ArgumentParser) -> None:
    """Add the arguments of `grade audit`."""
    flags.add_suites(parser, one=True)
    flags.add_reveal(parser)


def run_audit(arguments: Namespace) -> int:
    """Print a prompt for an independent reviewer, with the suite's config, criteria and ten stored answers.

    It asks how the numbers could be quietly wrong. Nothing is sent anywhere: give it to a person or another model.

    examples:
      grade audit prompts/triage > audit.md
    """
    from markscheme.preflight.audit import audit_prompt

    prompt = audit_prompt(flags.load_one_suite(arguments), arguments.reveal)
    output.write(log_text(prompt.rstrip().split("\n")))
    return exit_codes.OK


def configure_ledger(parser: ArgumentParser) -> None:
    """Add the arguments of `grade ledger`."""
    flags.add_suites(parser)
    flags.add_arm(parser)
    flags.add_reveal(parser)
    flags.add_text_or_json(parser)


def run_ledger(arguments: Namespace) -> int:
    """Show what was spent by arm and day, list the failed calls, and check the ledger against the stored answers.

    exit codes: 0 they agree, 1 they do not, 2 error

    examples:
      grade ledger prompts/triage
      grade ledger prompts/triage --arm small --format json
    """
    from markscheme.runner.ledger_summary import format_ledger, ledger_to_json, summarise_ledger

    specs = flags.specs(arguments)
    has_mismatches = False
    for spec in specs:
        summary = summarise_ledger(LoadedSuite(spec, heed_lock=False), arguments.arm or (), arguments.reveal)
        output.print_warnings(summary.warnings)
        if arguments.format == "json":
            output.write(json_line(ledger_to_json(spec.label, summary)))
        elif len(specs) > 1:
            output.write(log_text([escape_unprintable(spec.label), *format_ledger(summary), ""]))
        else:
            output.write(log_text(format_ledger(summary)))
        if summary.mismatches:
            has_mismatches = True
    return exit_codes.choose(failed=has_mismatches)
