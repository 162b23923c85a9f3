"""Find suites on disk, and the files that belong to each by their names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import did_you_mean, display_path, user_error

CONFIG = "grade.toml"
CHECKS = ".checks"
LOCK = "grade.lock"
LABELS = "labels.jsonl"

_CASES_FILES = tuple(f"cases.{ending}" for ending in ("jsonl", "json", "csv", "tsv", "xlsx", "yaml", "yml", "parquet"))
PROMPTS = ("prompt.md", "prompt.txt", "prompt.j2", "prompt.jinja")
_NEVER_SEARCHED = ("node_modules", "site-packages", "__pycache__")


class Layout(NamedTuple):
    """Where a suite is. If several share a folder, each has a `name` that starts the names of its files."""

    folder: str
    name: str = ""

    def path(self, file: str) -> str:
        """Return the path that the suite's `file`, such as "grade.toml", would have."""
        if self.name:
            file = f"{self.name}.{file}"
        return os.path.join(self.folder, file)

    @property
    def label(self) -> str:
        """The suite as it is named on the command line."""
        return display_path(self.path(CONFIG) if self.name else self.folder)

    def check_files(self) -> list[str]:
        """Return the paths of the check files in the folder that belong to this suite."""
        files = sorted(os.listdir(self.folder))
        names = _suite_names(files)
        own = (file for file in files if is_check_file(file) and _owning_suite(file, names) == self.name)
        return [os.path.join(self.folder, file) for file in own]

    def own_files(self, files: Sequence[str], present: Sequence[str]) -> Iterator[str]:
        """Yield the names among `files` that belong to this suite, in a folder that holds `present`."""
        names = _suite_names(present)
        for file in files:
            own = file
            if self.name:
                own = file.removeprefix(f"{self.name}.")
            is_prompt = own in PROMPTS or bool(self.name and f"prompt.{own}" in PROMPTS)
            is_part = is_prompt or is_check_file(file) or is_case_data(own) or own.endswith((CONFIG, LOCK))
            if is_part and _owning_suite(file, names) == self.name:
                yield file

    def cases_file(self) -> str | None:
        """Return the path of the cases file, if there is one. Two are an error."""
        found = [
            path for name in _CASES_FILES for path in (self.path(name), self.path(name + ".gz")) if os.path.isfile(path)
        ]
        if len(found) > 1:
            hint = f'remove one, or choose with cases = "{os.path.basename(found[0])}" in {CONFIG}'
            raise user_error(f"there are two cases files: this one and {display_path(found[0])}", hint, found[1])
        return next(iter(found), None)

    def prompt_file(self) -> str | None:
        """Return the path of the prompt, if there is one. A suite named `triage` may also have `triage.md`."""
        names = list(PROMPTS)
        if self.name:
            names += [name.removeprefix("prompt.") for name in PROMPTS]
        return next(filter(os.path.isfile, map(self.path, names)), None)


def split_prompt(reference: str) -> tuple[str, str]:
    """Return the file and the constant's name in `app.py:NAME`. For any other prompt, the name is empty."""
    file, _, name = reference.rpartition(":")
    if file.endswith(".py") and name.isidentifier():
        return file, name
    return reference, ""


def find_suites(places: Sequence[str]) -> list[Layout]:
    """Return the suites that the arguments name, or with no arguments, those below the current folder.

    A folder that is not itself a suite is searched.
    """
    if places:
        found = [layout for place in places for layout in _find_suites_at(place)]
    else:
        found = list(suites_below(os.getcwd()))
    if not found:
        hint = "name a suite's folder, pass --checks and --answers, or start one with `grade init`"
        raise user_error("there is no suite below this folder", hint)
    return list(dict.fromkeys(found))


def suites_below(top: str) -> Iterator[Layout]:
    """Yield each suite in `top` or below it."""
    for folder, names in folders_below(top):
        yield from suites_with_data(folder, names)


def folders_below(top: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder that may hold a suite, with the names in it. A subfolder's name ends in a slash."""
    for folder, subfolders, files in os.walk(top):
        if "pyvenv.cfg" in files:
            subfolders.clear()
            continue
        subfolders[:] = sorted(filter(is_searched, subfolders))
        yield folder, sorted(files) + [f"{name}/" for name in subfolders]


def is_searched(subfolder: str) -> bool:
    """Whether a folder of this name is searched for suites."""
    return not subfolder.startswith(".") and subfolder not in _NEVER_SEARCHED


def suites_with_data(folder: str, names: Sequence[str]) -> list[Layout]:
    """Return the suites in a folder that have more than check files, which alone are a library for `use`."""
    has_data = any(is_case_data(name) or name in (CONFIG, *PROMPTS) for name in names)
    return [layout for layout in suites_in(folder, names) if layout.name or has_data]


def is_case_data(name: str) -> bool:
    """Whether this is the name of a cases file or of the folder of answers."""
    return name.removesuffix(".gz") in ("answers/", *_CASES_FILES)


def suites_in(folder: str, files: Sequence[str]) -> list[Layout]:
    """Return the suites in a folder that holds `files`."""
    names = _suite_names(files)
    if CONFIG in files or any(is_check_file(file) and not _owning_suite(file, names) for file in files):
        names = ["", *names]
    return [Layout(folder, name) for name in names]


def _find_suites_at(place: str) -> list[Layout]:
    path = os.path.abspath(place)
    folder, file = os.path.split(path)
    if os.path.isdir(path):
        found = suites_in(path, os.listdir(path)) or list(suites_below(path))
        if not found:
            raise user_error(
                f"this folder holds no {CHECKS} file and no {CONFIG}", "start a suite with `grade init`", place
            )
        return found
    if os.path.isfile(f"{path}.{CONFIG}"):
        return [Layout(folder, file)]
    siblings = os.listdir(folder) if os.path.isdir(folder) else []
    if not os.path.exists(path):
        raise user_error(
            "there is no such suite", did_you_mean(file, siblings, "a suite is a folder of check files"), place
        )
    layout = Layout(folder, _owning_suite(file, _suite_names(siblings)))
    is_part = file.endswith((CONFIG, CHECKS)) or path == layout.prompt_file()
    if not is_part or layout not in suites_in(folder, siblings):
        raise user_error(
            "this file is not a suite", "name the suite's folder; a file of answers goes after --answers", place
        )
    return [layout]


def is_check_file(file: str) -> bool:
    """Whether this is the name of a check file. Hidden files are not."""
    return file.lower().endswith(CHECKS) and not file.startswith(".")


def check_files_at(path: str) -> list[str]:
    """Return the check files in a folder, or `path` itself if it is no folder."""
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(path, name) for name in sorted(os.listdir(path)) if is_check_file(name)]


def _suite_names(files: Sequence[str]) -> list[str]:
    """Return the NAME of each NAME.grade.toml."""
    return sorted(file.removesuffix(f".{CONFIG}") for file in files if file.endswith(f".{CONFIG}") and file[0] != ".")


def _owning_suite(file: str, names: list[str]) -> str:
    """Return the name of the suite that a file belongs to, which is empty for the unnamed suite."""
    return max((name for name in names if file.startswith(f"{name}.")), key=len, default="")
