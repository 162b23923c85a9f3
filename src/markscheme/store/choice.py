"""Of the stored answers for a case, arm and repeat, choose the one to grade."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.model.answer import Answer, AnswerKey, Gap, Row
from markscheme.model.json_text import dumps
from markscheme.store.candidates import Candidates, oldest_first
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.ledger import owed_repeats
from markscheme.store.own_columns import with_own_columns
from markscheme.store.reader import AnswersWarning, Note
from markscheme.suite.loaded import LoadedSuite


def chosen_answers(candidates: Candidates, read_diagnostics: ReadDiagnostics) -> list[Answer]:
    """The answer to grade for each case, arm and repeat.

    It is the fresh one, or else the newest, which is then noted as stale or unverified.
    """
    suite, found = candidates.suite, ReadDiagnostics()
    found.merge(candidates.read_diagnostics)
    chosen: dict[AnswerKey, Answer] = {}
    choices: list[_Choice] = []  # those that may need a warning
    surplus: Counter[str] = Counter()
    keys = _in_case_order(suite, candidates.rows)
    # Today's requests are built case by case, which is quicker when arms share a prompt.
    fresh_rows = list(map(candidates.only_row_if_fresh, keys))
    for key, row in sorted(zip(keys, fresh_rows, strict=True), key=lambda pair: pair[0][1]):  # by arm
        if row and "code" not in row:  # there is nothing to choose from or to warn of
            chosen[key] = _answer(suite, key, row)
            continue
        choice = _choose(candidates, key)
        _, arm, repeat = key
        if choice.staleness and suite.requests.is_surplus(arm, repeat):
            surplus[arm] += 1
            continue
        chosen[key] = choice.answer
        choices.append(choice)
        if choice.staleness:
            found.stale.append(Gap(*key, choice.staleness))
        elif not choice.fresh:
            found.unverified[arm] = found.unverified.get(arm, 0) + 1
    gaps = (*_wanted_repeats(suite, candidates.rows, candidates.selection), *found.unanswered)
    found.unanswered = list({gap.key: gap for gap in gaps if gap.key not in chosen}.values())
    for arm, count in surplus.items():
        stale = plural(count, "stale answer")
        found.warnings.append(Note(f"set aside, as beyond `repeats` in grade.toml: {stale} in {arm}"))
    found.warnings += _changed_code_warnings(suite, choices)
    found.warnings += _set_aside_warnings(suite, choices)
    if count := sum(choice.was_sent_as_text for choice in choices):
        message = f"for {plural(count, 'answer')}, the prompt was sent as one message, and is now a list of messages"
        hint = "they still count as fresh; to ask again, make any edit to the prompt's file"
        found.warnings.append(Diagnostic(message, hint, suite.label))
    read_diagnostics.merge(found)
    return list(map(with_own_columns, chosen.values()))


class _Choice(NamedTuple):
    """The answer chosen for one case, arm and repeat."""

    answer: Answer
    fresh: bool = False
    staleness: str = ""
    """Why it is stale. An answer that is neither fresh nor stale is unverified."""
    set_aside: Sequence[Row] = ()
    """The earlier answers that could just as well have been chosen."""
    was_sent_as_text: bool = False
    """Whether the answer was given to one message of text, where today's request has a list of messages."""


def _in_case_order(suite: LoadedSuite, keys: Collection[AnswerKey]) -> list[AnswerKey]:
    """The keys by case and then by repeat. With no cases file, they keep the order of their lines."""
    if not suite.cases:
        return list(keys)
    places = {id: place for place, id in enumerate(suite.cases)}
    return sorted(keys, key=lambda key: (places[key[0]], key[2]))


def _choose(candidates: Candidates, key: AnswerKey) -> _Choice:
    """Choose among the stored answers of one case, arm and repeat, by comparing each with today's request."""
    suite, rows = candidates.suite, oldest_first(candidates.rows[key])
    newest = rows[-1]
    stamped = [row for row in rows if type(row.get("request")) is str]
    if not stamped:
        return _Choice(_answer(suite, key, newest), set_aside=rows[:-1])
    today = candidates.stamp(key, newest)
    if isinstance(today, MarkschemeError):
        # An arm that was removed may have had a prompt of its own, and must not break the others.
        _, arm, _ = key
        if arm in suite.arms or not suite.arms:
            raise today
        return _Choice(_answer(suite, key, newest), staleness="the prompt changed")
    if fresh := list(filter(today.matches, stamped)):
        return _Choice(_answer(suite, key, fresh[-1]), fresh=True, set_aside=fresh[:-1])
    if today.as_text and (fresh := list(filter(today.as_text.matches, stamped))):
        return _Choice(_answer(suite, key, fresh[-1]), fresh=True, set_aside=fresh[:-1], was_sent_as_text=True)
    if stamped[-1] is not newest:
        return _Choice(_answer(suite, key, newest))
    changed = " and ".join(today.changed_parts(newest)) or "request"
    return _Choice(_answer(suite, key, newest), staleness=f"the {changed} changed")


def _answer(suite: LoadedSuite, key: AnswerKey, row: Row) -> Answer:
    id, arm, repeat = key
    if suite.cases is None:
        return Answer(id, arm, repeat, row, row)
    return Answer(id, arm, repeat, row, suite.cases[id])


def _changed_code_warnings(suite: LoadedSuite, choices: Collection[_Choice]) -> Iterator[Diagnostic]:
    """A warning for each arm whose own code was edited after it gave fresh answers."""
    changed: dict[str, list[list[str]]] = {}
    for choice in choices:
        row = choice.answer.row
        if choice.fresh and type(then := row.get("code")) is dict:
            arm = str(row.get("via", choice.answer.arm))
            if files := [file for file, now in suite.requests.code(arm).items() if then.get(file, now) != now]:
                changed.setdefault(arm, []).append(files)
    for arm, each in changed.items():
        files = sorted(set().union(*each))
        message = f"{', '.join(files)} changed after the arm `{arm}` gave {plural(len(each), 'answer')}"
        hint = f"they still count as fresh; to make an edit stale them, give the arm depends_on = {dumps(files)}"
        yield AnswersWarning(message, hint, suite.label)


def _set_aside_warnings(suite: LoadedSuite, choices: Collection[_Choice]) -> Iterator[Diagnostic]:
    """For each arm, a warning about earlier answers with a fatal finding that the graded ones lack.

    Two branches that each asked the same thing leave such answers when they merge. Milder findings get a note.
    """
    ids: dict[tuple[str, bool], list[str]] = {}
    for choice in choices:
        if choice.set_aside and (grades := _hidden_grades(suite, choice)):
            ids.setdefault((choice.answer.arm, "fatal" in grades), []).append(choice.answer.id)
    for (arm, is_fatal), each in ids.items():
        names = list(dict.fromkeys(each))
        cases = f"{plural(len(names), 'case')} in {arm}: {', '.join(names[:5])}"
        if is_fatal:
            message = f"an earlier answer with a FATAL finding was set aside for a newer one, in {cases}"
            hint = "the same request can fail again; delete the newer line to grade the earlier, or set `repeats`"
            yield AnswersWarning(message, hint, suite.store or "")
        else:
            yield Note(f"an earlier answer with findings was set aside for a newer one, in {cases}")


def _hidden_grades(suite: LoadedSuite, choice: _Choice) -> set[str]:
    """The grades of the findings that only the answers which were set aside have."""

    def findings(answer: Answer) -> set[tuple[str, str]]:
        judgement = suite.program.judge(answer.row, with_own_columns(answer).case)
        return {(finding.check, finding.grade) for finding in judgement.findings}

    set_aside = (_answer(suite, choice.answer.key, row) for row in choice.set_aside)
    hidden = set().union(*map(findings, set_aside)) - findings(choice.answer)
    return {grade for _, grade in hidden}


def _wanted_repeats(suite: LoadedSuite, keys: Collection[AnswerKey], selection: Selection) -> Iterator[Gap]:
    """A gap for every repeat that should exist, including those that do."""
    repeats = {arm: suite.requests.repeats(arm) for arm in suite.arms}
    for id, arm in dict.fromkeys((id, arm) for id, arm, _ in keys if repeats.get(arm, 1) > 1):
        yield from (Gap(id, arm, repeat) for repeat in range(repeats[arm]))
    if owed := list(owed_repeats(suite, {arm for _, arm, _ in keys}, selection.ids)):
        answered = {(id, arm) for id, arm, _ in keys}
        for gap in owed:
            if (gap.id, gap.arm) not in answered:
                yield Gap(gap.id, gap.arm)
            yield gap
