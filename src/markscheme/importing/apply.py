"""Carry out an import: the cases, the answers and the arms in grade.toml, either all or none."""

from __future__ import annotations

import os
import re
import tomllib
from typing import NamedTuple

from markscheme.diagnostics import user_error
from markscheme.files.atomic import all_or_nothing, append_text, replace_file
from markscheme.files.detect import START_BYTES, detect_format
from markscheme.files.text import read_bytes, wide_encoding
from markscheme.importing.plan import ImportOptions, Plan
from markscheme.model.json_text import dumps
from markscheme.store.starter import MOCK_ARM, STARTER_ID, is_starter
from markscheme.store.writer import StoreWriter
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite


class Imported(NamedTuple):
    """What an import changed."""

    plan: Plan
    cases_file: str
    config_file: str
    listed: list[str]
    """The arms that were added to grade.toml, without which they would not count."""
    unlisted: list[str]
    """Those that could not be added."""
    retired: list[str]
    """What `grade init` had made up, and is now removed."""


def import_answers(suite: LoadedSuite, path: str, options: ImportOptions) -> Imported:
    """Add the answers in `path` to the suite's store, with any cases and arms that they need."""
    with StoreWriter(suite) as store:
        assert suite.layout
        cases_file = suite.cases_file or suite.references.confine(suite.layout.path("cases.jsonl"))
        plan = Plan(suite, path, options)
        if plan.new_cases:
            _verify_json_lines(cases_file)
        config = suite.layout.path(CONFIG)
        added = {row["arm"] for row in plan.rows}
        absent = [arm for arm in plan.arms if suite.arms and arm not in suite.arms]
        journals = [store.journal(arm) for arm in added]
        for journal in journals:
            if os.path.exists(journal.path):
                journal.open()  # this may cut off a torn last line, which must not be undone
        with all_or_nothing([cases_file, config, *(journal.path for journal in journals)]):
            if plan.new_cases:
                append_text(cases_file, "".join(dumps(case) + "\n" for case in plan.new_cases.values()))
            store.extend(plan.rows)
            listed = [arm for arm in absent if arm in added and _list_arm(config, arm)]
    retired = []
    if plan.rows and STARTER_ID not in plan.ids and not suite.lock and _drop_starter_case(suite, cases_file):
        retired.append(f"the case {STARTER_ID}")
    if listed and "mock" not in plan.arms and _drop_mock_arm(config):
        retired.append("the arm mock")
    return Imported(plan, cases_file, config, listed, [arm for arm in absent if arm not in listed], retired)


def _drop_starter_case(suite: LoadedSuite, path: str) -> bool:
    """Remove the placeholder case if it is unedited, and return whether it was removed."""
    case = (suite.cases or {}).get(STARTER_ID, {})
    if not is_starter(case):
        return False
    lines = read_bytes(path).splitlines(keepends=True)
    kept = [line for line in lines if line.strip() != dumps(case).encode()]
    if kept != lines:
        replace_file(path, b"".join(kept))
    return kept != lines


def _drop_mock_arm(config: str) -> bool:
    """Remove the placeholder arm if it is unedited, and return whether it was removed.

    Left there, it would keep the verdict `incomplete` until it had answered the new cases.
    """
    text = read_bytes(config).decode("utf-8-sig")
    arms = tomllib.loads(text)["arms"]
    rest = re.sub(re.escape(f"{MOCK_ARM}\n").replace("\\\n", r"\r?\n"), "", text, count=1)
    is_named = any(arm.get("escalate") == "mock" for arm in arms.values())
    if rest == text or arms.get("mock") != {"provider": "mock"} or is_named:
        return False
    replace_file(config, rest.encode())
    return True


def arm_heading(arm: str) -> str:
    """The line that starts an arm's table in grade.toml."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", arm):
        return f"[arms.{arm}]"
    return f"[arms.{dumps(arm)}]"


def _list_arm(config: str, arm: str) -> bool:
    """Add an arm to grade.toml, and return whether that was possible."""
    addition = f"\n{arm_heading(arm)}  # its answers come from `grade import`\n"
    try:
        tomllib.loads(f"{read_bytes(config).decode('utf-8-sig')}\n{addition}")
        append_text(config, addition)
    except (ValueError, PermissionError):
        return False
    return True


def _verify_json_lines(path: str) -> None:
    start = _read_if_present(path)[:START_BYTES]
    if wide_encoding(start) or detect_format(start, path) != "lines":
        raise user_error("cases can be added only to a file of UTF-8 JSON lines", "add them to it yourself", path)


def _read_if_present(path: str) -> bytes:
    return read_bytes(path) if os.path.exists(path) else b""
