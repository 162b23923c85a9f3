"""Work out a config's cases: its tests and scenarios, with their defaults, and one for each mix of list variables."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markscheme.diagnostics import user_error
from markscheme.files.documents import flatten_documents
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.scaffold.promptfoo.assertions import Assertions
from markscheme.scaffold.promptfoo.config import DATA_ENDINGS, FILE, Config, NotCarried, is_code, is_file_reference
from markscheme.scaffold.promptfoo.csv_tests import read_csv_tests
from markscheme.scaffold.promptfoo.nunjucks import fill, is_taken_literally
from markscheme.store.importers.promptfoo import case_ids, name_of_test

_MAX_MIXES = 100_000
_MAX_VARIABLE_DEPTH = 5
_MEDIA = re.compile(r"\.(pdf|jpe?g|png|gif|bmp|webp|svg|tiff?|mp[34]|m4a|wav|ogg|flac|webm|mov|avi|mkv)\Z", re.I)
_UNCARRIED_KEYS = {
    "provider": "a test names its own `provider`; here every arm answers every case",
    "providers": "a test is limited to some `providers`; here every arm answers every case",
    "prompts": "a test is limited to some `prompts`; here every arm answers every case",
    "providerOutput": "`providerOutput` was not stored; grade promptfoo's results to check those answers",
}
_CARRIED_OPTIONS = ("prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts")
_ASSERTION_OPTIONS = ("transform", "postprocess", "provider", "rubricPrompt", "factuality")


class Case(NamedTuple):
    """One of promptfoo's tests, with one value for each variable."""

    id: str | int
    test: Row
    variables: Row
    unknown_variables: set[str]
    """Those whose value only promptfoo can work out. They are not among `variables`."""
    assertions: Assertions


def read_cases(config: Config, is_transformed: bool) -> list[Case]:
    """The cases, with the ids of their results. `is_transformed` says that code rewrites every provider's answers."""
    default = _with_variables(config, config.loaded(config.top.get("defaultTest")), config.folder)
    default.pop("description", None)  # a test does not inherit it
    found = []
    for own in _all_tests(config):
        test = _merge(default, own)
        if own.get("options", {}).get("disableDefaultAsserts") is True:
            test["assert"] = own["assert"]
        options = test["options"]
        test["transform"] = is_transformed or options.get("transform") or options.get("postprocess")
        test["transformVars"] = options.get("transformVars")
        _note_settings(config, test)
        for given in _variable_mixes(config, test):
            variables, unknown = _resolve_variables(config, given)
            # A result holds the variables as they were given, with no file read and no template filled in.
            name = name_of_test({"testCase": test, "vars": given})
            found.append((dumps([name, given], sort_keys=True), name, test, variables, unknown))
    if not found:
        raise user_error("no test could be carried over", "; ".join(config.notes) or "add `tests`", config.path)
    ids = case_ids({key: name for key, name, *_ in found})
    cases = []
    for key, _, test, variables, unknown in found:
        known = {name: value for name, value in variables.items() if name not in unknown}
        cases.append(Case(ids[key], test, known, unknown, Assertions(config, test, known, unknown)))
    return cases


def _all_tests(config: Config) -> Iterator[Row]:
    tests, scenarios = config.top.get("tests"), config.items(config.top.get("scenarios"))
    if not (tests or scenarios):
        tests = [{}]
    yield from _read_tests(config, tests)
    for item in scenarios:
        scenario = config.mapping(item, "a scenario")
        shared_tests = list(_read_tests(config, scenario.get("tests") or [{}]))
        for setting in _read_tests(config, scenario.get("config")):
            for test in shared_tests:
                yield _merge(setting, test)


def _read_tests(config: Config, given: Any) -> Iterator[Row]:
    for item in flatten_documents([given or []]):
        if type(item) is dict and type(item.get("path")) is str:
            item = item["path"]
        if type(item) is not str:
            yield _with_variables(config, item, config.folder)
        elif "://" in item.removeprefix(FILE):
            _note_unread_tests(config, item)
        else:
            for path in config.matches(item):
                yield from (_with_variables(config, test, os.path.dirname(path)) for test in _tests_in(config, path))


def _tests_in(config: Config, path: str) -> list[Any]:
    if path.lower().endswith(".csv"):
        return read_csv_tests(config, path)
    if path.lower().endswith(DATA_ENDINGS):
        return config.items(config.data(path))
    _note_unread_tests(config, os.path.relpath(path, config.folder))
    return []


def _note_unread_tests(config: Config, source: str) -> None:
    config.note(
        f"the tests in {source} were not read, as it is not a local YAML, JSON or CSV file; "
        "later tests that go by number will not match promptfoo's results"
    )


def _with_variables(config: Config, given: Any, folder: str) -> Row:
    """A test in which `vars`, `options` and `metadata` are mappings, and `assert` is a list."""
    test = dict(config.mapping(given, "a test"))
    variables: Row = {}
    for source in flatten_documents([test.get("vars")]):
        if type(source) is str:
            for path in config.matches(source, folder):
                variables |= config.mapping(config.data(path), f"the content of {source}")
        else:
            variables |= config.mapping(source, "`vars`")
    if test and not test.keys() & {"vars", "assert", "options", "metadata", "description", "threshold"}:
        config.note(f"a test has no `vars` or `assert`, and these keys were not read: {', '.join(test)}")
    for key in ("options", "metadata"):
        test[key] = config.mapping(test.get(key), f"`{key}`")
    return {**test, "vars": variables, "assert": config.items(test.get("assert"))}


def _merge(base: Row, own: Row) -> Row:
    """A test with what it inherits."""
    merged = {**base, **own, "assert": base["assert"] + own["assert"]}
    for key in ("vars", "options", "metadata"):
        merged[key] = base[key] | own[key]
    return merged


def _note_settings(config: Config, test: Row) -> None:
    for key, note in _UNCARRIED_KEYS.items():
        if test.get(key):
            config.note(note)
    for key in test["options"]:
        if key not in (*_CARRIED_OPTIONS, *_ASSERTION_OPTIONS):
            config.note(f"a test's option `{key}` was not carried over")


def _variable_mixes(config: Config, test: Row) -> list[Row]:
    """A set of variables for each way to pick one item from every list of texts, and one file from every pattern."""
    if test["options"].get("disableVarExpansion"):
        return [test["vars"]]
    choices = []
    for value in test["vars"].values():
        if is_file_reference(value) and "*" in value:
            config.note(f"the files of {value} are in order of name; promptfoo's results may number them otherwise")
            choices.append([FILE + os.path.relpath(path, config.folder) for path in config.matches(value)])
        elif type(value) is list and value and type(value[0]) is str:
            choices.append(value)
        else:
            choices.append([value])
    if math.prod(map(len, choices)) > _MAX_MIXES:
        hint = "set `disableVarExpansion: true` in its `options`, if each list is one value"
        raise user_error(f"the lists in a test's `vars` make more than {_MAX_MIXES:,} cases", hint, config.path)
    return [dict(zip(test["vars"], mix, strict=True)) for mix in itertools.product(*choices)]


def _resolve_variables(config: Config, given: Row) -> tuple[Row, set[str]]:
    """The variables with their files read and their templates filled in, and the names of those that cannot be."""
    variables, unknown = dict(given), set()

    def give_up(name: str, reason: NotCarried) -> None:
        unknown.add(name)
        config.note(f"the variable `{name}` was not carried over, so add it to the cases before a run: {reason}")

    for name, value in given.items():
        try:
            variables[name] = _read_variable(config, value)
        except NotCarried as reason:
            give_up(name, reason)
    for _ in range(_MAX_VARIABLE_DEPTH):
        for name, value in variables.items():
            if type(value) is not str or name in unknown or is_taken_literally(value):
                continue
            names = set(re.findall(r"\{\{\s*(\w+)", value))
            try:
                if names & (unknown | {name}):
                    raise NotCarried("it reads itself, or another such variable")
                # promptfoo leaves a text alone if it names a variable that the test lacks.
                if names <= variables.keys() | {"env"}:
                    variables[name] = fill(value, variables)
            except NotCarried as reason:
                give_up(name, reason)
    return variables, unknown


def _read_variable(config: Config, value: Any) -> Any:
    if type(value) is not str:
        return value
    if value.startswith((FILE, "package:")) and is_code(value):
        raise NotCarried("code gives its value")
    if not is_file_reference(value):
        return value.removesuffix("\n")
    if _MEDIA.search(value):
        raise NotCarried("its file is not text")
    if value.endswith((".yaml", ".yml")):
        return dumps(config.loaded(value))
    return read_text(config.locate(value)).strip()
