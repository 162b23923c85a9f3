"""Writes the `grade add` command that starts a check for an escape."""

from __future__ import annotations

import os
import re
import shlex
from itertools import count

from markscheme.agreement.results import Labelled
from markscheme.diagnostics import escape_unprintable
from markscheme.files.opening import STDIN
from markscheme.grading.options import GradingOptions
from markscheme.model.finding import GRADES
from markscheme.suite.holdout import is_held_out
from markscheme.suite.loaded import LoadedSuite

_MAX_NAME_LENGTH = 40


class AddCommands:
    """Writes commands for one suite's escapes. Each has a `--name` of its own, so all of them can be pasted."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, has_repeats: bool) -> None:
        self.suite = suite
        self.options = options
        self.has_repeats = has_repeats
        self.taken_names = {getattr(dated.node, "name", None) for dated in suite.program.criteria.record}

    def command_for(self, escape: Labelled) -> str | None:
        """The command for a POSIX shell, or None if the answer is held out or `grade add` could not find it again."""
        answer = escape.answer
        if answer.held_out or not self._can_find(answer.id):
            return None
        flags = [*self._source_flags(), ("--arm", answer.arm)]
        if self.has_repeats:
            flags.append(("--repeat", str(answer.repeat)))
        flags.append(("--name", self._free_name(answer.id)))
        if escape.label in GRADES:
            flags.append(("--grade", escape.label))
        if note := escape_unprintable(" ".join(escape.note.split())):
            flags.append(("--because", note))
        words = [word for flag, value in flags for word in _flag_words(flag, value)]
        if is_held_out(self.suite, answer.row, answer.case):
            words.append("--reveal")
        arguments = [answer.id, self.suite.label]
        if any(argument.startswith("-") for argument in arguments):
            command = shlex.join(["grade", "add", *words, "--", *arguments])
        else:
            command = shlex.join(["grade", "add", *arguments, *words])
        if not command.isprintable():
            return None  # a report would escape it, and it would then name something else
        return command

    def _can_find(self, id: str) -> bool:
        """Whether the files can be read again, and `grade add` will not take the id for a file."""
        paths = filter(None, (*self.options.answers, self.suite.spec.cases))
        if not all(os.path.isfile(path) or os.path.isdir(path) for path in paths):
            return False
        return bool(self.options.answers) or not (id == STDIN or os.path.isfile(id))

    def _source_flags(self) -> list[tuple[str, str]]:
        """The flags that said where the answers are and how to read them."""
        spec = self.suite.spec
        flags = [("--answers", path) for path in self.options.answers]
        flags += [("--map", f"{field}={column}") for field, column in spec.columns.items()]
        flags += [("--sheet", sheet) for sheet in spec.sheets]
        flags += [(flag, value) for flag, value in (("--cases", spec.cases), ("--encoding", spec.encoding)) if value]
        return flags

    def _free_name(self, id: str) -> str:
        """A name for the check that the suite and the earlier commands do not use."""
        stem = " ".join(["escape", *re.findall(r"[a-z0-9]+", id.lower()[:_MAX_NAME_LENGTH])])
        name, numbers = stem, count(2)
        while name in self.taken_names:
            name = f"{stem} {next(numbers)}"
        self.taken_names.add(name)
        return name.replace(" ", "-")


def _flag_words(flag: str, value: str) -> list[str]:
    """A flag and its value, joined if the value would be taken for a flag."""
    if value.startswith("-"):
        return [f"{flag}={value}"]
    return [flag, value]
