"""Dropping replaced answers while the store is read changes nothing that is graded, reported or asked."""

import json
import random

import pytest

from markscheme.diagnostics import MarkschemeError
from markscheme.runner.plan import build_plan
from markscheme.store import skim
from markscheme.store.candidates import Candidates
from markscheme.store.choice import chosen_answers
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.reader import store_files, stored_batches
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite, specs_for

IDS = ["a", "b", "c", "d"]
CHECKS = 'check "safe" fatal require not (text contains "bad")'
CONFIG = 'repeats = 1\n[arms.live]\nprovider = "mock"\n[arms.saved]\nsystem = "Be brief."\n'
PROMPTS = ["{{ q }}", '[{"role": "user", "content": "{{ q }}"}]']
ODD_FIELDS = [
    *({"time": time} for time in (None, "", "0001", "9999", 7)),
    *({"repeat": repeat} for repeat in (False, "0", 1, -1.5)),
    *({"id": id} for id in ("gone", "", 7, ["a"])),
    *({"request": request} for request in (None, "other", 3)),
    *({"request_parts": parts} for parts in (None, {}, {"prompt": 1})),
    *({name: "error"} for name in ("finish", "finish_reason")),
    {"format": 99},
    {"arm": ""},
    {"interim": True},
    {"output": "", "error": "timed out"},
    {"output": None},
    {"messages": 5},
    {"input": {"q": "edited"}},
]
ODD_LINES = ["", "{broken", "[1]", "<<<<<<< HEAD", '{"id": "a"}']


class EveryRow(Candidates):
    """The reference, which keeps every answer."""

    def _read(self, read_diagnostics):
        rows = {}
        for batch, _ in stored_batches(self.suite, self.paths, self.selection, read_diagnostics):
            for answer in batch.answers():
                rows.setdefault(answer.key, []).append(answer.row)
        return rows


def row_for(suite, id, arm, era, number):
    """A stored answer to today's request, to its text form, or to one with another prompt or system prompt."""
    case_input = {"q": id}
    request = suite.requests.request(arm, case_input, as_text=era == "text")
    parts = request.parts
    if era not in ("today", "text"):
        parts = {**parts, era: digest([id, number // 100])}
    row = {"format": 1, "id": id, "arm": arm, "repeat": 0, "output": f"answer {number}", "time": f"2026-{number:05}"}
    return {**row, "input": case_input, "request": digest(parts), "request_parts": parts}


def random_lines(rng, suite, arm):
    oddness, lines = rng.choice([0, 0.05, 0.3]), []
    for era in rng.choices(["today", "text", "prompt", "system prompt"], [2, 1, 6, 2], k=rng.randint(1, 7)):
        for id in rng.sample(IDS, rng.choice([2, 4, 4])):
            row = row_for(suite, id, arm, era, len(lines))
            row["output"] += rng.choice(["", " bad"])
            if rng.random() < oddness:
                row |= rng.choice(ODD_FIELDS)
            if rng.random() < oddness / 3:
                del row[rng.choice(list(row))]
            lines.append(json.dumps(row))
            if rng.random() < oddness / 5:
                lines.append(rng.choice(ODD_LINES))
    cut = rng.choice([0, 0, rng.randrange(len(lines))])  # as after a merge
    return "\n".join(lines[cut:] + lines[:cut]) + rng.choice(["\n", "\n", "", '\n{"torn'])


def outcome(reader, suite, selection):
    found = ReadDiagnostics()
    try:
        answers = chosen_answers(reader(suite, store_files(suite.store), selection), found)
    except MarkschemeError as error:
        return error.diagnostics
    return answers, vars(found)


def planned(suite):
    try:
        plan = build_plan(suite, Selection())
    except MarkschemeError as error:
        return error.diagnostics
    return plan.jobs, plan.fresh, plan.stale


@pytest.fixture
def load(write, monkeypatch):
    monkeypatch.setattr(skim, "_BLOCK_BYTES", 300)
    monkeypatch.setattr(skim, "_FIRST_BLOCK_BYTES", 300)
    monkeypatch.setattr("markscheme.files.jsonl._BATCH_BYTES", 300)

    def load(prompt=PROMPTS[0], has_cases=True):
        files = {"a.checks": CHECKS, "grade.toml": CONFIG, "prompt.md": prompt}
        if has_cases:
            files["cases.jsonl"] = [{"id": id, "input": {"q": id}} for id in IDS]
        return LoadedSuite(specs_for([str(write(files))])[0])

    return load


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("has_cases", [True, False])
def test_any_store_gives_what_it_would_with_every_row_kept(load, write, monkeypatch, prompt, has_cases):
    suite = load(prompt, has_cases)
    for seed in range(50):
        rng = random.Random(seed)
        write({f"answers/{arm}.jsonl": random_lines(rng, suite, arm) for arm in ("live", "saved", "removed")})
        selection = rng.choice([Selection(), Selection(), Selection(arms=["saved"]), Selection(ids=["a", "b"])])
        assert outcome(Candidates, suite, selection) == outcome(EveryRow, suite, selection), seed
        plan = planned(suite)
        with monkeypatch.context() as patch:
            patch.setattr("markscheme.runner.plan.Candidates", EveryRow)
            assert plan == planned(suite), seed


def history(suite, eras):
    pairs = ((id, era) for era in eras for id in IDS)
    return [row_for(suite, id, "live", era, number) for number, (id, era) in enumerate(pairs)]


@pytest.mark.parametrize("has_cases", [True, False])
@pytest.mark.parametrize("last_era", ["today", "prompt"])
def test_one_row_is_kept_for_each_answer(load, write, has_cases, last_era):
    suite = load(has_cases=has_cases)
    rows = history(suite, ["prompt"] * 9 + [last_era])
    write({"answers/live.jsonl": rows})
    kept = Candidates(suite, store_files(suite.store), Selection()).rows
    assert kept == {(row["id"], "live", 0): [row] for row in rows[-4:]}


def test_old_prompts_answers_are_skimmed(load, write):
    suite = load()
    folder = write({"answers/live.jsonl": history(suite, ["prompt"] * 9 + ["today"])})
    with open(folder / "answers/live.jsonl", "rb") as file:
        blocks = skim.skim(file, IDS, lambda id, arm: [suite.requests.request(arm, {"q": id}).fingerprint])
    assert sum(block.line_count for block in blocks if block.is_replaced) == 34


def test_damage_among_replaced_answers_is_an_error_at_its_line_even_after_a_clean_reading(load, write):
    suite = load()
    text = "".join(json.dumps(row) + "\n" for row in history(suite, ["prompt"] * 9 + ["today"]))
    for content, lines in [(text, []), (text.replace("answer 20", 'answer"20'), [21])] * 2:
        write({"answers/live.jsonl": content})
        _, found = outcome(Candidates, suite, Selection())
        assert [fault.line for fault in found["faults"]] == lines


def test_going_back_to_a_prompt_makes_its_answers_fresh_again(load, write):
    suite = load()
    rows = history(suite, ["prompt"] * 3 + ["today"] + ["prompt"] * 3)
    write({"answers/live.jsonl": rows})
    assert len(outcome(Candidates, load("Another: {{ q }}"), Selection())[1]["stale"]) == 4
    answers, found = outcome(Candidates, load(), Selection())
    assert ([answer.row for answer in answers], found["stale"]) == (rows[12:16], [])
