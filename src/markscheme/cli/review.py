"""`grade review`: label answers in a live page."""

import os
import threading
import webbrowser
from argparse import ArgumentParser, Namespace

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import display_path, user_error
from markscheme.files.opening import STDIN


def configure_review(parser: ArgumentParser) -> None:
    """Add the arguments of `grade review`."""
    flags.add_suites(parser, one=True)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    flags.add_reveal(parser)
    parser.add_argument("--blind", action="store_true", help="hide each verdict until you have labelled the answer")
    parser.add_argument("--by", metavar="NAME", help="sign labels with NAME (default: git's user.name)")
    parser.add_argument(
        "--port", type=flags.parse_positive, default=0, metavar="N", help="listen on this port (default: a free one)"
    )
    parser.add_argument("--no-open", action="store_true", help="print the link, and do not open a browser")


def run_review(arguments: Namespace) -> int:
    """Label answers in a page that is graded again whenever a file changes. Only labels.jsonl is written.

    exit codes: 0 stopped with Ctrl-C, whatever the verdict; 2 error

    examples:
      grade review prompts/triage
      grade review prompts/triage --blind --arm small
      grade review --checks my.checks --answers saved.jsonl
    """
    from markscheme.review.server import ReviewServer
    from markscheme.review.session import ReviewSession
    from markscheme.store.labels import current_person

    spec, options = flags.one_spec(arguments), flags.grading_options(arguments)
    for path in filter(None, (*spec.checks, *options.answers, spec.cases)):
        if path == STDIN or not (os.path.isfile(path) or os.path.isdir(path)):
            hint = "name a file or a folder, as it is read again on each change"
            raise user_error("there is no such file", hint, path)
    person = (arguments.by or "").strip() or current_person(os.path.dirname(spec.labels_file))
    server = ReviewServer(ReviewSession(spec, options, person, arguments.blind), arguments.port)
    output.write_lines([server.link, f"Labels by {person} go to {display_path(spec.labels_file)}. Ctrl-C stops."])
    if _would_conflict(spec.labels_file):
        hint = "add `*labels.jsonl merge=union` to .gitattributes, or run `grade init` on the suite again"
        output.write_lines([f"note: two branches' labels would conflict in a merge; {hint}"])
    if not arguments.no_open:
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[server.link], daemon=True).start()
    server.serve()
    return exit_codes.OK


def _would_conflict(labels_file: str) -> bool:
    """Whether the file is in a git repository that has no rule for merging it."""
    from markscheme.suite.git import try_git

    folder, name = os.path.split(os.path.abspath(labels_file))
    return (try_git(folder, "check-attr", "merge", "--", name) or b"").rstrip().endswith(b": unspecified")
