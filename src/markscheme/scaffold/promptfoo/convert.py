"""Plan the files of a suite from a promptfoo config, and sum up what was and was not carried over."""

from __future__ import annotations

import os

import tomli_w

from markscheme.diagnostics import Source, escape_unprintable, plural, user_error
from markscheme.model.answer import Row, raw_of
from markscheme.report.terminal import clip
from markscheme.scaffold.init import BUDGET, InitPlan, format_jsonl, saved_arm_table
from markscheme.scaffold.promptfoo.arms import ConfigArm, plan_arms, read_providers
from markscheme.scaffold.promptfoo.cases import Case, read_cases
from markscheme.scaffold.promptfoo.checks import write_checks
from markscheme.scaffold.promptfoo.config import Config
from markscheme.scaffold.promptfoo.kinds import Requirement
from markscheme.scaffold.promptfoo.prompts import ConfigPrompt, adapt, file_ending, read_prompts
from markscheme.suite.config import MAX_REPEATS
from markscheme.suite.layout import CONFIG
from markscheme.syntax.formatter import format_source

_HEADING = """\
# Converted from a promptfoo config. Every check is `missed`, so any failure blocks shipping, as it did there.
# Grade each check by the harm that a failure does: fatal, risky, missed or harmless. Then revisit `ship when`.
"""
_PRICE_HINT = "# price = { input = 0.15, output = 0.60 }  # your model's, in dollars per million tokens"
_READ_KEYS = ("prompts", "providers", "targets", "tests", "defaultTest", "scenarios")
_UNCARRIED_KEYS = ("extensions", "nunjucksFilters", "redteam", "derivedMetrics", "env", "tracing")
_MAX_VALUE_CHARS = 71
_MAX_IDS = 10


def add_from_config(plan: InitPlan, path: str) -> list[str]:
    """Plan a whole suite from the config at `path`. Returns the lines of a summary."""
    if plan.has_config or plan.has_checks:
        hint = "name a new folder, as in `grade init converted --from …`"
        raise user_error("there is a suite here already, and nothing is overwritten", hint, plan.layout.folder)
    config = Config(path)
    if not config.top.keys() & set(_READ_KEYS):
        raise user_error("this config has no `prompts`, `providers` or `tests`", "check the path", path)
    for key in _UNCARRIED_KEYS:
        if config.top.get(key):
            config.note(f"`{key}` was not carried over")
    providers = read_providers(config)
    cases = read_cases(config, bool(providers) and all(provider.get("transform") for provider in providers))
    prompts = read_prompts(config)
    prompt_files = _add_prompts(plan, config, prompts, cases)
    arms = plan_arms(config, providers, prompts)

    statements, rows = _checks_and_rows(config, cases)
    cases_file = plan.free_path("cases", ".jsonl")
    plan.files[cases_file] = format_jsonl(rows)
    plan.files[plan.layout.path(CONFIG)] = _format_config(config, arms, prompt_files, os.path.basename(cases_file))
    omissions = list(map(escape_unprintable, _omissions(config, cases, rows)))  # so that none leaves its comment
    comment = "".join(f"# {line}\n" for line in omissions)
    text = "\n\n".join([_HEADING, comment, "ship when missed == 0", *statements])
    plan.add_checks("promptfoo", format_source(Source(path, text + "\n")))

    carried = sum(len(case.assertions.carried) for case in cases)
    total = carried + sum(len(case.assertions.left_out) for case in cases)
    counts = f"{plural(len(rows), 'case')} and {plural(len(arms), 'arm')}"
    return [f"carried over {carried:,} of {plural(total, 'assertion')}, for {counts}", *omissions]


def _add_prompts(plan: InitPlan, config: Config, prompts: list[ConfigPrompt], cases: list[Case]) -> dict[int, str]:
    """Plan a file for each prompt that could be read. Returns each file's name, by the prompt's index."""
    names = {}
    for index, prompt in enumerate(prompts):
        if prompt.content is None:
            continue
        stem = "prompt" if len(prompts) == 1 else f"prompt-{index + 1}"
        path = plan.free_path(stem, file_ending(prompt.content))
        names[index] = os.path.basename(path)
        plan.files[path] = adapt(config, prompt.content, cases, names[index])
    return names


def _checks_and_rows(config: Config, cases: list[Case]) -> tuple[list[str], list[Row]]:
    """The checks, and the rows of the cases file. Tests that promptfoo's results cannot tell apart are one case."""
    rows: dict[str | int, Row] = {}
    requirements: dict[str | int, list[Requirement]] = {}
    for case in cases:
        if case.id in rows:
            config.note(
                f"case {case.id} stands for several tests with the same variables, and has all their assertions"
            )
        row = rows.setdefault(case.id, {"id": case.id, "input": case.variables})
        if case.test.get("description") not in (None, "", case.id):
            row["description"] = case.test["description"]
        if case.test["metadata"]:
            row["metadata"] = case.test["metadata"]
        requirements.setdefault(case.id, []).extend(case.assertions.requirements)
    checks = write_checks(list(requirements.values()))
    for row, expected in zip(rows.values(), checks.answer_keys, strict=True):
        if expected:
            row["expected"] = expected
    return checks.statements, list(rows.values())


def _omissions(config: Config, cases: list[Case], rows: list[Row]) -> list[str]:
    """A line for each assertion that was left out, for the cases that nothing checks, and for each other difference."""
    ids_by_assertion: dict[str, list[str | int]] = {}
    for case in cases:
        for assertion in case.assertions.left_out:
            value = clip(" ".join(raw_of(assertion.value).split()), _MAX_VALUE_CHARS)
            named = f"{assertion.type} `{value}`" if value else assertion.type
            ids_by_assertion.setdefault(f"{named}: {assertion.reason}", []).append(case.id)
    lines = [f"left out {text} ({_name_cases(ids, len(rows))})" for text, ids in ids_by_assertion.items()]
    checked = {case.id for case in cases if case.assertions.requirements}
    if not checked:
        lines.append("no test is left with an assertion, so write a check before you grade")
    elif unchecked := [row["id"] for row in rows if row["id"] not in checked]:
        lines.append(f"no assertion is left, so any answer passes, for {_name_cases(unchecked, len(rows))}")
    return lines + [f"note: {note}" for note in config.notes]


def _name_cases(ids: list[str | int], total: int) -> str:
    names = list(dict.fromkeys(map(str, ids)))
    if len(names) == total > 1:
        return "every case"
    listed = ", ".join(names[:_MAX_IDS])
    if len(names) > _MAX_IDS:
        listed += f" and {len(names) - _MAX_IDS:,} more"
    noun = "case" if len(names) == 1 else "cases"
    return f"{noun} {listed}"


def _format_config(config: Config, arms: list[ConfigArm], prompt_files: dict[int, str], cases_file: str) -> str:
    top: Row = {"cases": cases_file}
    if prompt_files:
        top["prompt"] = next(iter(prompt_files.values()))
    for key in ("evaluateOptions", "commandLineOptions"):
        repeats = config.mapping(config.top.get(key), f"`{key}`").get("repeat")
        if type(repeats) is int and 1 < repeats <= MAX_REPEATS:
            top["repeats"] = repeats
    sections = [tomli_w.dumps(top), BUDGET]
    for arm in arms:
        if not arm.settings:
            sections.append(saved_arm_table(arm.name))
            continue
        settings = dict(arm.settings)
        if len(prompt_files) > 1:
            settings["prompt"] = prompt_files[arm.prompt]
        table = tomli_w.dumps({"arms": {arm.name: settings}})
        if "price" not in settings:
            table = table.replace("\n", f"\n{_PRICE_HINT}\n", 1)
        sections.append(table)
    return "\n".join(sections)
