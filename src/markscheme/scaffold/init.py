"""Work out the files that a suite lacks, and then write them. No file is ever overwritten."""

from __future__ import annotations

import datetime
import itertools
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from markscheme.bundle import bundled
from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, fault, plural
from markscheme.extraction.strict import dumps
from markscheme.files.text import read_bytes, read_text
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.model.answer import Answer, Row, case_of, input_of
from markscheme.scaffold.inputs import sample_input
from markscheme.store.join import ReadDiagnostics
from markscheme.store.reader import store_files
from markscheme.store.starter import MOCK_ARM, STARTER_ID, STARTER_QUESTION
from markscheme.store.writer import as_stored, file_name
from markscheme.suggest.drafts import Draft, draft
from markscheme.suggest.from_answers import NOT_EMPTY
from markscheme.suite.layout import CHECKS, CONFIG, PROMPTS, Layout, suites_in
from markscheme.suite.loaded import LoadedSuite, SuiteSpec
from markscheme.suite.prompts import Prompt


def place_for(argument: str) -> tuple[Layout, str]:
    """The suite and its prompt, for a prompt or a folder. None of them need exist."""
    path = os.path.abspath(argument)
    if os.path.isdir(path) or not (os.path.exists(path) or os.path.splitext(path)[1]) or argument.endswith("/"):
        layout = Layout(path)
        return layout, _prompt_of(layout) or layout.path(PROMPTS[0])
    folder, file = os.path.split(path)
    if file.endswith((CHECKS, CONFIG, ".jsonl", ".csv", ".xlsx")):
        raise fault("this is not a prompt", "name the prompt's file or its folder; answers go after --from", argument)
    siblings = os.listdir(folder) if os.path.isdir(folder) else []
    suites = suites_in(folder, siblings)
    if own := next((layout for layout in suites if _prompt_of(layout) == path), None):
        return own, path
    stem, ending = os.path.splitext(file)
    others = [name for name in siblings if name != file and _may_be_a_prompt(name, ending)]
    is_free = _prompt_of(Layout(folder)) in (None, path)
    if is_free and (file in PROMPTS or not (others or suites)):
        return Layout(folder), path
    names = (stem.lstrip(".").removesuffix(".prompt"), file.replace(".", "-"))
    return Layout(folder, names[Layout(folder, names[0]) in suites]), path


def _may_be_a_prompt(name: str, ending: str) -> bool:
    return name.endswith(ending) and not name.startswith(".") and not name.upper().startswith("README")


def _prompt_of(layout: Layout) -> str | None:
    try:
        named = tomllib.loads(read_text(layout.path(CONFIG))).get("prompt")
    except (MarkschemeError, tomllib.TOMLDecodeError):
        named = None
    return os.path.normpath(os.path.join(layout.folder, named)) if isinstance(named, str) else layout.prompt_file()


_PROMPT = "Answer this question in one sentence.\n\n{{ question }}\n"
_REAL_ARM = """\
# [arms.real]
# provider = "openai"  # or anthropic, gemini, command, python
# model = "your-model"
# api_key_env = "OPENAI_API_KEY"
# max_tokens = 400
# price = { input = 0.15, output = 0.60 }  # your model's, in dollars per million tokens
"""
_BUDGET = "[budget]\ncap = 1.00  # dollars, over the ledger's whole life\n"
_FIRST_CHECKS = "# The first criteria. When an answer goes wrong, add a new dated file with a check that catches it.\n"
_ATTRIBUTES = ("*answers/*.jsonl merge=union", "*ledger.jsonl merge=union")


class Start:
    """A plan. Nothing is written until `write`, so bad input leaves nothing behind."""

    def __init__(self, layout: Layout, prompt: str) -> None:
        self.layout, self.prompt = layout, prompt
        self.files: dict[str, str] = {}
        self.drafts: list[Draft] = []
        self.notes: list[str] = []
        self.warnings: list[Diagnostic] = []
        """What must be mended before the first run."""
        self.has_answers = False
        self.has_checks = os.path.isdir(layout.folder) and bool(layout.check_files())
        self.is_configured = os.path.lexists(layout.path(CONFIG))

    def from_nothing(self) -> None:
        self._plan(self.prompt, _PROMPT)
        suite = self._reader(SuiteSpec())
        arms = [] if self.is_configured and suite.cases_file else _held_by(suite)[1]
        self.has_answers = bool(arms)
        can_rehearse = suite.cases_file and store_files(suite.store) and "mock" not in arms
        # Made-up answers must not take the place of those that are here.
        mock = [MOCK_ARM] if not arms else [f"{MOCK_ARM}gate = false\n"] if can_rehearse else []
        self._plan_config([*map(_saved_arm, arms), *mock])
        if not (suite.cases_file or arms):
            self._plan(self.layout.path("cases.jsonl"), _lines([{"id": STARTER_ID, "input": self._input()}]))
        if not (self.has_checks or (suite.config and suite.config.checks)):
            self._plan_checks("first", f"{_FIRST_CHECKS}\n{NOT_EMPTY.source}")

    def from_answers(self, spec: SuiteSpec, paths: Sequence[str]) -> None:
        if not os.path.exists(self.prompt) and self.prompt != self.layout.path(PROMPTS[0]):
            raise fault("there is no such prompt", "check the path, or name a folder", self.prompt)
        suite = self._reader(spec)
        answers = _read_answers(suite, paths)
        taken = [check.name for check in LoadedSuite(SuiteSpec(self.layout)).program.checks] if self.has_checks else []
        self.drafts = draft(answers, taken)
        if any(not found.misses for found in self.drafts):
            heading = f"# Drafted from {plural(len(answers), 'answer')}. Read each check, and set its grade.\n"
            self._plan_checks("drafted", "\n".join([heading, *(found.text for found in self.drafts)]))
        elif not self.has_checks:
            raise fault("no check holds on all of these answers", "start with `grade init`, and write one", paths[0])
        own = self._reader(SuiteSpec())
        held_ids, held_arms = _held_by(own)
        self.has_answers = True
        # A first cases file must not cut off stored answers that are their own cases.
        if not own.cases_file and held_ids <= set(suite.cases or (answer[0] for answer in answers)):
            cases = suite.cases.values() if suite.cases else _cases_of(answers)
            self._plan(self.layout.path("cases.jsonl"), _lines(cases))
        arms = dict.fromkeys(answer[1] for answer in answers)
        self._plan_config(list(map(_saved_arm, dict.fromkeys([*held_arms, *arms]))))
        assert suite.store
        if self.is_configured or os.path.lexists(suite.store):
            self.notes.append("the answers were not stored; `grade import` adds them to the suite")
            return
        for arm in arms:
            self._plan(os.path.join(suite.store, file_name(arm)), _lines(_stored(answers, arm)))

    def write(self) -> Iterator[str]:
        """Says what it did, a line for each file."""
        for path, text in self.files.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.write(text)
            yield f"created {display_path(path)}"
        yield from _extend(os.path.join(self.layout.folder, ".gitattributes"), _ATTRIBUTES)

    def _reader(self, spec: SuiteSpec) -> LoadedSuite:
        """The suite as it stands. A pack stands in for the checks that it may not have yet."""
        pack = os.path.join(bundled("checks"), f"json{CHECKS}")
        return LoadedSuite(spec._replace(layout=self.layout, checks=(pack,)), heed_lock=False)

    def _plan(self, path: str, text: str) -> None:
        if not os.path.lexists(path):
            self.files[path] = text

    def _plan_config(self, arms: list[str]) -> None:
        name = os.path.basename(self.prompt)
        is_found = self.prompt == self.layout.prompt_file() or (name == PROMPTS[0] and not self.layout.name)
        named = [] if is_found else [f"prompt = {_quoted(name)}\n"]
        self._plan(self.layout.path(CONFIG), "\n".join([*named, _BUDGET, *arms, _REAL_ARM]))

    def _plan_checks(self, slug: str, text: str) -> None:
        endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.layout.path(f"{datetime.date.today()}-{slug}{ending}{CHECKS}") for ending in endings)
        self._plan(next(path for path in paths if not os.path.lexists(path)), text)

    def _input(self) -> Any:
        if self.prompt in self.files:
            return {"question": STARTER_QUESTION}
        prompt = Prompt(read_text(self.prompt), self.prompt, read_text)
        given = sample_input([prompt.text, *map(read_text, prompt.included())])
        try:
            prompt.render(given)
        except MarkschemeError as error:
            self.warnings += error.diagnostics
        if given == {} and not self.warnings:
            self.notes.append("the prompt reads no input; write {{ name }} where a case's field belongs")
        return given


def _read_answers(suite: LoadedSuite, paths: Sequence[str]) -> list[Answer]:
    read_diagnostics = ReadDiagnostics()
    answers = list(each_answer(suite, GradingOptions(tuple(paths)), read_diagnostics))
    if read_diagnostics.faults:
        raise MarkschemeError(*read_diagnostics.faults[:20])
    if not answers:
        raise fault("there are no answers here", "check the path", paths[0])
    return answers


def _held_by(suite: LoadedSuite) -> tuple[set[str], list[str]]:
    """The ids and the arms in the suite's store. A first grade.toml must list those arms, or they stop counting."""
    read_diagnostics = ReadDiagnostics()
    keys = [answer[:2] for answer in each_answer(suite, GradingOptions(), read_diagnostics)]
    keys += (gap[:2] for gap in read_diagnostics.unanswered)
    if read_diagnostics.faults and not suite.config:
        raise MarkschemeError(*read_diagnostics.faults[:20])
    return {id for id, _ in keys}, sorted({arm for _, arm in keys})


def _saved_arm(name: str) -> str:
    return f"[arms.{_key(name)}]  # saved answers; add a provider to get new ones\n"


def _cases_of(answers: Sequence[Answer]) -> Iterable[Row]:
    cases: dict[str, Row] = {}
    for id, *_, row, _ in answers:
        given = input_of(row, is_answer=True)
        rest = {name: value for name, value in case_of(row).items() if name not in ("id", "arm", "model", "repeat")}
        if cases.setdefault(id, {"id": id, "input": given, **rest})["input"] != given:
            hint = "give each input its own id, or name the cases with --cases"
            raise fault(f"two answers have the id {id!r}, and different inputs", hint)
    return cases.values()


def _stored(answers: Sequence[Answer], arm: str) -> Iterator[Row]:
    """The store grades one answer for each case and repeat, so further ones become further repeats."""
    used: dict[str, set[int]] = {}
    for id, _, repeat, row, _ in (answer for answer in answers if answer[1] == arm):
        repeats = used.setdefault(id, set())
        repeats.add(repeat := max(repeats) + 1 if repeat in repeats else repeat)
        own = {name: value for name, value in row.items() if name not in ("input", "expected")}
        yield as_stored({**own, "id": id, "arm": arm, "repeat": repeat})


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _lines(rows: Iterable[Row]) -> str:
    return "".join(f"{dumps(row)}\n" for row in rows)


def _extend(path: str, lines: Sequence[str]) -> Iterator[str]:
    old = read_bytes(path) if os.path.lexists(path) else None
    missing = [line for line in lines if line.encode() not in (old or b"").splitlines()]
    if missing:
        gap = "\n" if old and not old.endswith(b"\n") else ""
        with open(path, "ab") as file:
            file.write((gap + "".join(f"{line}\n" for line in missing)).encode())
        yield f"{'created' if old is None else 'added to'} {display_path(path)}"
