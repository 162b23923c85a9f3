"""Turn a failure into a case, a trace, and today's dated file with a check to finish. Nothing is overwritten.

TRACE is a file, `-` for standard input, or a stored answer's id. A file holds a stored answer, or raw text.

examples:
  grade add failure.json --name swapped-digits
  grade add t-17 prompts/triage --arm small --name swapped-digits
  grade add reply.txt --name wrong-total --input '{"claim": "Lunch, $18"}' --expected '{"pay": 18}'
"""

from argparse import ArgumentParser, Namespace
from datetime import date
from typing import Any

from markscheme.cli import flags
from markscheme.cli.output import write
from markscheme.diagnostics import fault, printable
from markscheme.extraction.strict import loads
from markscheme.history.add import AddOptions, add_failure, read_failure
from markscheme.model.finding import GRADES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a file, `-`, or a stored answer's id")
    flags.add_suites(parser, one=True)
    parser.add_argument("--name", required=True, metavar="SLUG", help="names the case, the files and the check")
    parser.add_argument("--input", metavar="JSON", help="the case's input, as JSON or plain text")
    parser.add_argument("--expected", metavar="JSON", help="the case's answer key, as JSON or plain text")
    parser.add_argument("--grade", choices=GRADES, default="fatal", help="the check's grade (default: fatal)")
    parser.add_argument("--because", metavar="TEXT", help="the harm that it did")
    parser.add_argument("--date", metavar="DATE", help="the new file's date (default: today)")
    flags.add_arm(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="which of a stored answer's repeats")
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    flags.unswap(arguments, "trace")
    suite = flags.one_suite(arguments)
    trace = read_failure(suite, arguments.trace, tuple(arguments.arm or ()), arguments.repeat)
    for name in ("input", "expected"):
        if (given := getattr(arguments, name)) is not None:
            trace[name] = _value(given, name)
    incident = AddOptions(
        arguments.name, arguments.date or date.today().isoformat(), arguments.grade, arguments.because
    )
    added = add_failure(suite, trace, incident, arguments.reveal)
    lines = [*added.written, "", *(f"to do: {step}" for step in added.to_do)]
    write("".join(f"{printable(line)}\n" for line in lines))
    return 0


def _value(text: str, flag: str) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        if text.lstrip().startswith("{"):
            raise fault(f"--{flag} is not valid JSON: {error}", "put keys and strings in double quotes") from None
        return text
