"""Which files make up a suite, and where the suites are."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import did_you_mean, display_path, fault

CONFIG = "grade.toml"
CHECKS = ".checks"

_CASES = tuple(f"cases.{ending}" for ending in ("jsonl", "json", "csv", "tsv", "xlsx", "yaml", "yml", "parquet"))
PROMPTS = ("prompt.md", "prompt.txt", "prompt.j2", "prompt.jinja")
_NEVER_SEARCHED = ("node_modules", "site-packages", "__pycache__")


class Layout(NamedTuple):
    """A suite's place. Where several share a folder, each has a `name` that starts its files' names."""

    folder: str
    name: str = ""

    def path(self, file: str) -> str:
        return os.path.join(self.folder, f"{self.name}.{file}" if self.name else file)

    @property
    def label(self) -> str:
        """The suite as a command's argument."""
        return display_path(self.path(CONFIG) if self.name else self.folder)

    def check_files(self) -> list[str]:
        files = sorted(os.listdir(self.folder))
        names = _names_in(files)
        mine = (file for file in files if is_check_file(file) and _owner(file, names) == self.name)
        return [os.path.join(self.folder, file) for file in mine]

    def own_files(self, files: Sequence[str], present: Sequence[str]) -> Iterator[str]:
        """Those that are part of the suite by their names alone, in a folder that holds `present`."""
        names = _names_in(present)
        for file in files:
            own = file.removeprefix(f"{self.name}.") if self.name else file
            is_prompt = own in PROMPTS or bool(self.name and f"prompt.{own}" in PROMPTS)
            is_part = is_prompt or is_check_file(file) or is_exam_data(own) or own.endswith((CONFIG, "grade.lock"))
            if is_part and _owner(file, names) == self.name:
                yield file

    def cases_file(self) -> str | None:
        found = [path for name in _CASES for path in (self.path(name), self.path(name + ".gz")) if os.path.isfile(path)]
        if found[1:]:
            hint = f'remove one, or choose with cases = "{os.path.basename(found[0])}" in {CONFIG}'
            raise fault(f"there are two cases files: this one and {display_path(found[0])}", hint, found[1])
        return found[0] if found else None

    def prompt_file(self) -> str | None:
        endings = [name.removeprefix("prompt.") for name in PROMPTS] if self.name else []
        return next((path for name in (*PROMPTS, *endings) if os.path.isfile(path := self.path(name))), None)


def find_suites(places: Sequence[str]) -> list[Layout]:
    """The suites that the arguments name. A folder that is none itself is searched, as is `.` with no arguments."""
    found = [layout for place in places for layout in _named(place)] if places else list(suites_below(os.getcwd()))
    if not found:
        hint = "name a suite's folder, pass --checks and --answers, or start one with `grade init`"
        raise fault("there is no suite below this folder", hint)
    return list(dict.fromkeys(found))


def suites_below(top: str) -> Iterator[Layout]:
    for folder, names in folders_below(top):
        yield from suites_with_data(folder, names)


def folders_below(top: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder that is worth a search, with the names in it. A subfolder's name ends in a slash."""
    for folder, subfolders, files in os.walk(top):
        if "pyvenv.cfg" in files:
            subfolders.clear()
            continue
        subfolders[:] = sorted(filter(is_searched, subfolders))
        yield folder, sorted(files) + [f"{name}/" for name in subfolders]


def is_searched(subfolder: str) -> bool:
    return not subfolder.startswith(".") and subfolder not in _NEVER_SEARCHED


def suites_with_data(folder: str, names: Sequence[str]) -> list[Layout]:
    """Check files alone are a library for `use`, and no suite."""
    has_data = any(is_exam_data(name) or name in (CONFIG, *PROMPTS) for name in names)
    return [layout for layout in suites_in(folder, names) if layout.name or has_data]


def is_exam_data(name: str) -> bool:
    return name.removesuffix(".gz") in ("answers/", *_CASES)


def suites_in(folder: str, files: Sequence[str]) -> list[Layout]:
    names = _names_in(files)
    plain = CONFIG in files or any(is_check_file(file) and not _owner(file, names) for file in files)
    return [Layout(folder, name) for name in ([""] if plain else []) + names]


def _named(place: str) -> list[Layout]:
    path = os.path.abspath(place)
    folder, file = os.path.split(path)
    if os.path.isdir(path):
        found = suites_in(path, os.listdir(path)) or list(suites_below(path))
        if not found:
            raise fault(f"this folder holds no {CHECKS} file and no {CONFIG}", "start a suite with `grade init`", place)
        return found
    if os.path.isfile(f"{path}.{CONFIG}"):
        return [Layout(folder, file)]
    siblings = os.listdir(folder) if os.path.isdir(folder) else []
    if not os.path.exists(path):
        raise fault("there is no such suite", did_you_mean(file, siblings, "a suite is a folder of check files"), place)
    layout = Layout(folder, _owner(file, _names_in(siblings)))
    is_part = file.endswith((CONFIG, CHECKS)) or path == layout.prompt_file()
    if not is_part or layout not in suites_in(folder, siblings):
        raise fault(
            "this file is not a suite", "name the suite's folder; a file of answers goes after --answers", place
        )
    return [layout]


def is_check_file(file: str) -> bool:
    return file.lower().endswith(CHECKS) and not file.startswith(".")


def _names_in(files: Sequence[str]) -> list[str]:
    return sorted(file.removesuffix(f".{CONFIG}") for file in files if file.endswith(f".{CONFIG}") and file[0] != ".")


def _owner(file: str, names: list[str]) -> str:
    return max((name for name in names if file.startswith(f"{name}.")), key=len, default="")
