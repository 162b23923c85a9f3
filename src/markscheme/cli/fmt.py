"""`grade fmt`: format check files."""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace

from markscheme import exit_codes
from markscheme.cli import output
from markscheme.diagnostics import MarkschemeError, Source, display_path, plural, user_error
from markscheme.files.atomic import replace_file
from markscheme.files.text import decode, read_bytes
from markscheme.suite.layout import CHECKS, folders_below, is_check_file
from markscheme.syntax.formatter import format_source

_ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def configure_fmt(parser: ArgumentParser) -> None:
    """Add the arguments of `grade fmt`."""
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a check file or a folder (default: this folder)")
    parser.add_argument("--check", action="store_true", help="change nothing, and exit 1 if a file would change")


def run_fmt(arguments: Namespace) -> int:
    """Format check files. Only the space between tokens changes.

    exit codes: 0 fine, 1 with --check a file would change, 2 a file does not parse and was left alone

    examples:
      grade fmt                      every check file below this folder
      grade fmt --check prompts
      grade fmt - < draft.checks     from standard input to standard output
    """
    if arguments.paths == ["-"]:
        return _format_stdin(arguments.check)
    files = list(dict.fromkeys(file for path in arguments.paths or ["."] for file in _find_check_files(path)))
    verb = "would change" if arguments.check else "changed"
    changed = broken = 0
    for file in files:
        try:
            if _format_file(file, arguments.check):
                changed += 1
                output.write_lines([f"{verb} {display_path(file)}"])
        except MarkschemeError as error:
            broken += 1
            output.print_diagnostics(error.diagnostics)
    summary = f"{plural(len(files), 'file')} · {changed:,} {verb}"
    if broken:
        summary += f" · {broken:,} left alone, with errors"
    output.write_lines([summary])
    return exit_codes.choose(error=broken > 0, failed=arguments.check and changed > 0)


def _find_check_files(given: str) -> list[str]:
    path = os.path.abspath(given)
    if not os.path.isdir(path):
        if os.path.exists(path) and not path.lower().endswith(CHECKS):
            raise user_error(f"this is not a {CHECKS} file", "name a check file or a folder", given)
        return [path]
    found = [
        os.path.join(folder, name) for folder, names in folders_below(path) for name in names if is_check_file(name)
    ]
    if not found:
        raise user_error(f"there is no {CHECKS} file below this folder", "start a suite with `grade init`", given)
    return found


def _format_bytes(data: bytes, path: str) -> bytes:
    """A file's content, formatted. It keeps its byte order mark and that mark's encoding; otherwise it is UTF-8."""
    text = format_source(Source(path, decode(data, path)))
    for bom, encoding in _ENCODING_BY_BOM.items():
        if data.startswith(bom):
            return bom + text.encode(encoding)
    return text.encode()


def _format_file(path: str, check_only: bool) -> bool:
    """Format a file in place, unless `check_only`, and return whether it needed formatting."""
    before = read_bytes(path)
    after = _format_bytes(before, path)
    if after != before and not check_only:
        try:
            replace_file(path, after)
        except OSError as error:
            raise user_error(
                f"cannot write this file: {error.strerror}", "check its folder's permissions", path
            ) from None
    return after != before


def _format_stdin(check_only: bool) -> int:
    before = sys.stdin.buffer.read()
    after = _format_bytes(before, "<stdin>")
    if not check_only:
        sys.stdout.buffer.write(after)
    return exit_codes.choose(failed=check_only and after != before)
