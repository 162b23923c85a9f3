"""Bring the answers of then into today's terms: today's names for their arms, and today's answer key."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from markscheme.model.answer import Answer, Row, case_of, input_of
from markscheme.model.json_text import dumps


def is_same(one: object, other: object) -> bool:
    """Whether two values are the same JSON. To Python's `==`, 1 and true are equal."""
    return one == other and dumps(one) == dumps(other)


def separate_case(answer: Answer) -> Row:
    """Return the answer's case, in a form that can be graded with another row."""
    if answer.case is answer.row:
        return {**case_of(answer.row), "input": input_of(answer.row, is_answer=True)}
    return answer.case


def with_todays_arms(then: Sequence[Answer], today: Sequence[Answer], selected: Collection[str]) -> list[Answer]:
    """Return the answers of then under today's names for their arms, and only of `selected` arms if there are any."""
    renamed = _find_renamed_arms(then, today)
    answers = []
    for answer in then:
        if answer.arm in renamed:
            answer = answer._replace(arm=renamed[answer.arm])
        if not selected or answer.arm in selected:
            answers.append(answer)
    return answers


def _find_renamed_arms(then: Sequence[Answer], today: Sequence[Answer]) -> dict[str, str]:
    """Return today's name for each arm that is gone, if a new arm holds most of its very rows."""
    sizes = Counter(answer.arm for answer in then)
    arms_today = {answer.arm for answer in today}
    if sizes.keys() <= arms_today or sizes.keys() >= arms_today:
        return {}
    new_arm_of_row = {_without_arm(answer): answer.arm for answer in today if answer.arm not in sizes}
    moves = Counter(
        (answer.arm, new_arm_of_row.get(_without_arm(answer))) for answer in then if answer.arm not in arms_today
    )
    renamed: dict[str, str] = {}
    for (old, new), rows in moves.most_common():
        if new and rows > sizes[old] / 2 and new not in renamed.values():
            renamed[old] = new
    return renamed


def _without_arm(answer: Answer) -> str:
    return dumps([answer.id, {**answer.row, "arm": None}], sort_keys=True)


def with_todays_key(old: Answer, case: Row) -> Answer:
    """Return an answer of then, joined to today's `case`. It keeps the input that it was given."""
    if is_same(old.case, case):
        return old
    given, today = input_of(separate_case(old)), input_of(case)
    if type(given) is dict and type(today) is dict:
        given = today | given  # today's checks may read a field that has been added since
    if given in ({}, today):
        return old._replace(case=case)
    return old._replace(case={**case, "input": given})


def with_todays_keys(then: Sequence[Answer], today: Sequence[Answer]) -> list[Answer]:
    """Return the answers of then, each with today's key. One whose case has no answer today keeps its own."""
    answer_by_id = {answer.id: answer for answer in today}
    answers = []
    for old in then:
        if old.id in answer_by_id:
            old = with_todays_key(old, separate_case(answer_by_id[old.id]))
        answers.append(old)
    return answers
