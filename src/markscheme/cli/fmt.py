"""Lay out check files. Only the space between tokens changes.

exit codes: 0 fine, 1 with --check a file would change, 2 a file does not parse and was left alone

examples:
  grade fmt                      every check file below this folder
  grade fmt --check prompts
  grade fmt - < draft.checks     from standard input to standard output
"""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace

from markscheme.cli.output import print_faults, write
from markscheme.diagnostics import MarkschemeError, Source, display_path, fault, plural, printable
from markscheme.files.atomic import replace_file
from markscheme.files.text import decode, read_bytes
from markscheme.suite.layout import CHECKS, folders_below, is_check_file
from markscheme.syntax.formatter import format_source

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a check file or a folder (default: this folder)")
    parser.add_argument("--check", action="store_true", help="change nothing, and exit 1 if a file would change")


def run(arguments: Namespace) -> int:
    if arguments.paths == ["-"]:
        return _filter(arguments.check)
    paths = list(dict.fromkeys(file for place in arguments.paths or ["."] for file in _files_at(place)))
    verb = "would change" if arguments.check else "changed"
    changed = broken = 0
    for path in paths:
        try:
            if _tidy(path, arguments.check):
                changed += 1
                write(f"{verb} {printable(display_path(path))}\n")
        except MarkschemeError as error:
            broken += 1
            print_faults(error.diagnostics)
    left_alone = f" · {broken:,} left alone, with errors" if broken else ""
    write(f"{plural(len(paths), 'file')} · {changed:,} {verb}{left_alone}\n")
    return 2 if broken else int(arguments.check and changed > 0)


def _files_at(place: str) -> list[str]:
    path = os.path.abspath(place)
    if not os.path.isdir(path):
        if os.path.exists(path) and not path.lower().endswith(CHECKS):
            raise fault(f"this is not a {CHECKS} file", "name a check file or a folder", place)
        return [path]
    found = [
        os.path.join(folder, name) for folder, names in folders_below(path) for name in names if is_check_file(name)
    ]
    if not found:
        raise fault(f"there is no {CHECKS} file below this folder", "start a suite with `grade init`", place)
    return found


def _formatted(data: bytes, path: str) -> bytes:
    mark = next(mark for mark in _MARKS if data.startswith(mark))
    return mark + format_source(Source(path, decode(data, path))).encode(_MARKS[mark])


def _tidy(path: str, check: bool) -> bool:
    before = read_bytes(path)
    after = _formatted(before, path)
    if after != before and not check:
        try:
            replace_file(path, after)
        except OSError as error:
            raise fault(f"cannot write this file: {error.strerror}", "check its folder's permissions", path) from None
    return after != before


def _filter(check: bool) -> int:
    before = sys.stdin.buffer.read()
    after = _formatted(before, "<stdin>")
    if not check:
        sys.stdout.buffer.write(after)
    return int(check and after != before)
