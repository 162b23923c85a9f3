"""Works out the files that a suite lacks, and then writes them. No file is ever overwritten."""

from __future__ import annotations

import datetime
import itertools
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tomli_w

from markscheme.bundle import bundled
from markscheme.conversation.messages import is_conversation
from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, plural, user_error
from markscheme.files.atomic import all_or_nothing
from markscheme.files.text import read_bytes, read_text
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.model.answer import Answer, Row, case_of, input_of, nest
from markscheme.model.fields import LABEL_FIELDS
from markscheme.model.json_text import dumps
from markscheme.scaffold.inputs import read_prompt, sample_input_for
from markscheme.store.join import ReadDiagnostics
from markscheme.store.own_columns import differing_columns
from markscheme.store.reader import store_files
from markscheme.store.starter import MOCK_ARM, STARTER_ID, STARTER_QUESTION
from markscheme.store.writer import as_stored, file_name
from markscheme.suggest.drafts import KNOWN_TOOLS, NOT_EMPTY, Draft, draft_checks
from markscheme.suite.layout import CHECKS, CONFIG, PROMPTS, Layout, split_prompt, suites_in
from markscheme.suite.loaded import LoadedSuite, SuiteSpec
from markscheme.suite.lock import MERGE_ATTRIBUTE

_TASK = "Answer this question in one sentence."
_QUESTION = "{{ question }}"
_REAL_ARM = """\
# [arms.real]
# provider = "openai"  # or anthropic, gemini, command, python
# model = "your-model"
# api_key_env = "OPENAI_API_KEY"
# max_tokens = 400
# price = { input = 0.15, output = 0.60 }  # your model's, in dollars per million tokens
"""
BUDGET = "[budget]\ncap = 1.00  # dollars, over the ledger's whole life\n"
_FIRST_CHECKS = "# The first criteria. When an answer goes wrong, add a new dated file with a check that catches it.\n"
_AGENT_PACK = """
# To check that the user agreed before each call that cannot be undone, name those tools and take these lines in:
# use "std/agent"
# replace let agent_writes = ["TOOL"]
"""
_ATTRIBUTES = (
    "*answers/*.jsonl merge=union",
    "*ledger.jsonl merge=union",
    "*labels.jsonl merge=union",
    MERGE_ATTRIBUTE,
)
_MAX_ERRORS = 20


def locate_suite(argument: str) -> tuple[Layout, str]:
    """The suite and the path of its prompt, for an argument that names a prompt or a folder. Neither need exist."""
    path = os.path.abspath(argument)
    if path.endswith(".py"):
        raise user_error("this is a program, not a prompt", f"name the constant in it: {argument}:NAME", argument)
    _, extension = os.path.splitext(path)
    is_new_folder = not (os.path.exists(path) or extension)
    if os.path.isdir(path) or is_new_folder or argument.endswith("/"):
        layout = Layout(path)
        return layout, _find_prompt(layout) or layout.path(PROMPTS[0])
    if path.endswith((CHECKS, CONFIG, ".jsonl", ".csv", ".xlsx")):
        raise user_error(
            "this is not a prompt", "name the prompt's file or its folder; answers go after --from", argument
        )
    return _layout_for_prompt(path), path


def _layout_for_prompt(path: str) -> Layout:
    """The suite that has this prompt, or a new one: the whole folder if that is free, or else named for the prompt."""
    folder, file = os.path.split(path)
    siblings = os.listdir(folder) if os.path.isdir(folder) else []
    suites = suites_in(folder, siblings)
    for layout in suites:
        if _find_prompt(layout) == path:
            return layout
    source, constant = split_prompt(file)
    stem, extension = os.path.splitext(source)
    if constant:
        stem, file = constant.lower(), source
    other_prompts = [name for name in siblings if name != file and _may_be_a_prompt(name, extension)]
    is_free = _find_prompt(Layout(folder)) in (None, path)
    if is_free and (file in PROMPTS or not (other_prompts or suites)):
        return Layout(folder)
    named = Layout(folder, stem.lstrip(".").removesuffix(".prompt"))
    if named in suites:
        return Layout(folder, file.replace(".", "-"))
    return named


def _may_be_a_prompt(name: str, extension: str) -> bool:
    return name.endswith(extension) and not name.startswith(".") and not name.upper().startswith("README")


def _find_prompt(layout: Layout) -> str | None:
    """The path of the prompt that a suite's config names, or else of the one that it has by convention."""
    try:
        named = tomllib.loads(read_text(layout.path(CONFIG))).get("prompt")
    except (MarkschemeError, tomllib.TOMLDecodeError):
        named = None
    if isinstance(named, str):
        return os.path.normpath(os.path.join(layout.folder, named))
    return layout.prompt_file()


class InitPlan:
    """The files that `grade init` will create. Nothing is written until `write`, so bad input leaves nothing behind."""

    def __init__(self, layout: Layout, prompt: str) -> None:
        self.layout = layout
        self.prompt = prompt
        self.files: dict[str, str] = {}
        """The text of each new file, by path."""
        self.drafts: list[Draft] = []
        self.notes: list[str] = []
        self.warnings: list[Diagnostic] = []
        """What the user must fix before the first run."""
        self.has_answers = False
        self.has_checks = os.path.isdir(layout.folder) and bool(layout.check_files())
        self.has_config = os.path.lexists(layout.path(CONFIG))

    def add_starter_files(self) -> None:
        """Plan a prompt, a config, a case and a check, each only if the suite has none."""
        if not split_prompt(self.prompt)[1]:
            self._add(self.prompt, _starter_prompt(self.prompt))
        suite = self._load(SuiteSpec())
        stored_arms: list[str] = []
        if not (self.has_config and suite.cases_file):
            stored_arms = _read_store(suite).arms
        self.has_answers = bool(stored_arms)
        arm_tables = list(map(saved_arm_table, stored_arms))
        if not stored_arms:
            arm_tables.append(MOCK_ARM)
        elif suite.cases_file and store_files(suite.store) and "mock" not in stored_arms:
            # The mock's answers must not decide the verdict in place of those that are here.
            arm_tables.append(f"{MOCK_ARM}gate = false\n")
        self._add_config(arm_tables)
        if not (suite.cases_file or stored_arms):
            case = {"id": STARTER_ID, "input": self._starter_input()}
            self._add(self.layout.path("cases.jsonl"), format_jsonl([case]))
        if not (self.has_checks or (suite.config and suite.config.checks)):
            self.add_checks("first", f"{_FIRST_CHECKS}\n{NOT_EMPTY.format()}")

    def add_from_answers(self, spec: SuiteSpec, paths: Sequence[str]) -> None:
        """Plan checks that hold on the answers in `paths`, and the cases, config and store that those answers need."""
        if not os.path.exists(split_prompt(self.prompt)[0]) and self.prompt != self.layout.path(PROMPTS[0]):
            raise user_error("there is no such prompt", "check the path, or name a folder", self.prompt)
        suite = self._load(spec)
        answers = _read_answers(suite, paths)
        self.has_answers = True
        self._add_drafts(answers, paths[0])
        existing = self._load(SuiteSpec())
        stored = _read_store(existing)
        made: dict[str, Row] = {}
        # A first cases file must not cut off stored answers that are their own cases.
        if not existing.cases_file and stored.ids <= set(suite.cases or (answer.id for answer in answers)):
            if not suite.cases:
                made = _cases_of(answers)
            cases = suite.cases or made
            self._add(self.layout.path("cases.jsonl"), format_jsonl(cases.values()))
        arms = dict.fromkeys(answer.arm for answer in answers)
        self._add_config([saved_arm_table(arm) for arm in dict.fromkeys([*stored.arms, *arms])])
        assert suite.store
        if self.has_config or os.path.lexists(suite.store):
            self.notes.append("the answers were not stored; `grade import` adds them to the suite")
            return
        for arm in arms:
            rows = _rows_to_store((answer for answer in answers if answer.arm == arm), made)
            self._add(os.path.join(suite.store, file_name(arm)), format_jsonl(rows))

    def write(self) -> list[str]:
        """Create all of the planned files or none, and return a line about each."""
        attributes = os.path.join(self.layout.folder, ".gitattributes")
        with all_or_nothing([*self.files, attributes]):
            return list(self._write_files(attributes))

    def _write_files(self, attributes: str) -> Iterator[str]:
        for path, text in self.files.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.write(text)
            yield f"created {display_path(path)}"
        verb = "added to" if os.path.lexists(attributes) else "created"
        if _append_missing_lines(attributes, _ATTRIBUTES):
            yield f"{verb} {display_path(attributes)}"

    def _load(self, spec: SuiteSpec) -> LoadedSuite:
        """The suite as it stands. A pack stands in for the checks that it may not have yet."""
        pack = os.path.join(bundled("checks"), f"json{CHECKS}")
        return LoadedSuite(spec._replace(layout=self.layout, checks=(pack,)), heed_lock=False)

    def _add(self, path: str, text: str) -> None:
        if not os.path.lexists(path):
            self.files[path] = text

    def _add_config(self, arm_tables: list[str]) -> None:
        sections = [BUDGET, *arm_tables, _REAL_ARM]
        name = os.path.basename(self.prompt)
        is_conventional = self.prompt == self.layout.prompt_file() or (name == PROMPTS[0] and not self.layout.name)
        if not is_conventional:
            sections.insert(0, tomli_w.dumps({"prompt": name}))
        self._add(self.layout.path(CONFIG), "\n".join(sections))

    def add_checks(self, slug: str, text: str) -> None:
        """Plan a check file with today's date, under the first name that is free."""
        self._add(self.free_path(f"{datetime.date.today()}-{slug}", CHECKS), text)

    def free_path(self, stem: str, ending: str) -> str:
        """A path in the suite that no file has or is planned to have, with a number after `stem` if need be."""
        suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.layout.path(f"{stem}{suffix}{ending}") for suffix in suffixes)
        return next(path for path in paths if not (os.path.lexists(path) or path in self.files))

    def _add_drafts(self, answers: list[Answer], answers_path: str) -> None:
        taken_names = []
        if self.has_checks:
            taken_names = [check.name for check in LoadedSuite(SuiteSpec(self.layout)).program.checks]
        self.drafts = draft_checks(answers, taken_names)
        if any(not draft.failed_ids for draft in self.drafts):
            heading = f"# Drafted from {plural(len(answers), 'answer')}. Read each check, and set its grade.\n"
            if any(draft.name == KNOWN_TOOLS for draft in self.drafts):
                heading += _AGENT_PACK
            self.add_checks("drafted", "\n".join([heading, *(draft.format() for draft in self.drafts)]))
        elif not self.has_checks:
            hint = "start with `grade init`, and write one"
            raise user_error("no check holds on all of these answers", hint, answers_path)

    def _starter_input(self) -> Any:
        """An input that the prompt can be filled in with."""
        if self.prompt in self.files:
            return {"question": STARTER_QUESTION}
        prompt = read_prompt(self.prompt)
        sample = sample_input_for(prompt)
        try:
            prompt.render(sample)
        except MarkschemeError as error:
            self.warnings += error.diagnostics
        if sample == {} and not self.warnings:
            self.notes.append("the prompt reads no input; write {{ name }} where a case's field belongs")
        return sample


def _starter_prompt(path: str) -> str:
    """The text of a first prompt, in the format that its name asks for."""
    if path.lower().endswith((".yaml", ".yml")):
        return f'messages:\n  - role: system\n    content: {_TASK}\n  - role: user\n    content: "{_QUESTION}"\n'
    if path.lower().endswith(".json"):
        messages = [{"role": "system", "content": _TASK}, {"role": "user", "content": _QUESTION}]
        return json.dumps({"messages": messages}, indent=2) + "\n"
    return f"{_TASK}\n\n{_QUESTION}\n"


def _read_answers(suite: LoadedSuite, paths: Sequence[str]) -> list[Answer]:
    read_diagnostics = ReadDiagnostics()
    answers = list(each_answer(suite, GradingOptions(tuple(paths)), read_diagnostics))
    if read_diagnostics.faults:
        raise MarkschemeError(*read_diagnostics.faults[:_MAX_ERRORS])
    if not answers:
        raise user_error("there are no answers here", "check the path", paths[0])
    return answers


class _StoreContents(NamedTuple):
    ids: set[str]
    arms: list[str]


def _read_store(suite: LoadedSuite) -> _StoreContents:
    """The ids and the arms in the suite's store. A first grade.toml must list those arms, or they stop counting."""
    read_diagnostics = ReadDiagnostics()
    keys = {(answer.id, answer.arm) for answer in each_answer(suite, GradingOptions(), read_diagnostics)}
    keys |= {(gap.id, gap.arm) for gap in read_diagnostics.unanswered}
    if read_diagnostics.faults and not suite.config:
        raise MarkschemeError(*read_diagnostics.faults[:_MAX_ERRORS])
    return _StoreContents({id for id, _ in keys}, sorted({arm for _, arm in keys}))


def _cases_of(answers: Sequence[Answer]) -> dict[str, Row]:
    """The cases of answers that carry their own inputs, by id."""
    cases: dict[str, Row] = {}
    for answer in answers:
        carried = _carried_case(answer)
        case = cases.setdefault(answer.id, carried)
        if case["input"] != carried["input"] and not is_conversation(answer.row.get("messages")):
            hint = "give each input its own id, or name the cases with --cases"
            raise user_error(f"two answers have the id {answer.id!r}, and different inputs", hint)
    return cases


def _carried_case(answer: Answer) -> Row:
    """The case that an answer's own row describes. A conversation stays with the answer."""
    case = nest(case_of(answer.row))
    if is_conversation(case.get("messages")):
        del case["messages"]
    rest = {name: value for name, value in case.items() if name not in ("id", *LABEL_FIELDS)}
    return {"id": answer.id, "input": input_of(answer.row, is_answer=True), **rest}


def _rows_to_store(answers: Iterable[Answer], made: Mapping[str, Row]) -> Iterator[Row]:
    """The rows for one arm's answers. The store grades one for each case and repeat, so others become new repeats.

    `made` has the cases that were made from the answers. An answer keeps the columns in which it differs from its case.
    """
    repeats_by_id: dict[str, set[int]] = {}
    for answer in answers:
        repeats = repeats_by_id.setdefault(answer.id, set())
        repeat = answer.repeat
        if repeat in repeats:
            repeat = max(repeats) + 1
        repeats.add(repeat)
        own = {name: value for name, value in answer.row.items() if name not in ("input", "expected")}
        if case := made.get(answer.id):
            carried = _carried_case(answer)
            if differing := differing_columns(carried, case, {**case, **carried}):
                own["imported"] = {"own": differing}
        yield as_stored({**own, "id": answer.id, "arm": answer.arm, "repeat": repeat})


def saved_arm_table(name: str) -> str:
    """The table in `grade.toml` of an arm that has no provider."""
    return tomli_w.dumps({"arms": {name: {}}}).rstrip() + "  # saved answers; add a provider to get new ones\n"


def format_jsonl(rows: Iterable[Row]) -> str:
    """Rows as JSON lines."""
    return "".join(f"{dumps(row)}\n" for row in rows)


def _append_missing_lines(path: str, lines: Sequence[str]) -> bool:
    """Add to a file, which need not exist, the lines that it lacks. Returns whether there were any."""
    old = read_bytes(path) if os.path.lexists(path) else b""
    missing = [line for line in lines if line.encode() not in old.splitlines()]
    if not missing:
        return False
    with open(path, "ab") as file:
        if old and not old.endswith(b"\n"):
            file.write(b"\n")
        file.write("".join(f"{line}\n" for line in missing).encode())
    return True
