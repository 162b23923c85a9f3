"""The work of a run: every case, arm and repeat that has no fresh answer."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, fault
from markscheme.model.answer import AnswerKey, Row, input_of
from markscheme.runner.duplicate_prompts import same_prompts
from markscheme.runner.faults import arm_fault
from markscheme.runner.providers.base import ProviderRequest
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.ledger import owed_repeats
from markscheme.store.reader import every_stored_answer, store_files
from markscheme.store.unread_files import unread_answer_files
from markscheme.suite.config import HTTP_PROVIDERS
from markscheme.suite.escalation import with_targets
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite


class Job(NamedTuple):
    arm: str
    case: Row
    question: ProviderRequest

    @property
    def key(self) -> AnswerKey:
        return self.question.id, self.arm, self.question.repeat


class Plan(NamedTuple):
    arms: list[str]
    jobs: list[Job]
    """All of the work, done or not. Arms take turns, so a run that stops early has like answers from each."""
    fresh: dict[AnswerKey, Row]
    stale: set[AnswerKey]
    warnings: Sequence[Diagnostic] = ()

    def missing(self, among: Sequence[Job] | None = None) -> list[Job]:
        return [job for job in (self.jobs if among is None else among) if job.key not in self.fresh]


def plan_for(suite: LoadedSuite, selection: Selection) -> Plan:
    """Raises MarkschemeError for a prompt that cannot be filled in, or a store that cannot be read."""
    arms, cases = _arms_to_run(suite, selection.arms), _cases_to_run(suite, selection.ids)
    called = with_targets(suite.arms, arms)
    questions = {(id, arm): _question(suite, arm, id, case) for id, case in cases.items() for arm in called}
    questions = {key: question for key, question in questions.items() if key[1] in arms}
    warnings = [w for arm in arms for w in same_prompts(suite, arm, (questions[id, arm] for id in cases))]
    fingerprints = {key: question.request.fingerprint for key, question in questions.items()}
    plan, read_diagnostics = Plan(arms, [], {}, set(), list(dict.fromkeys(warnings))), ReadDiagnostics()
    held: set[AnswerKey] = set()
    for id, arm, repeat, row, _ in every_stored_answer(suite, store_files(suite.store), selection, read_diagnostics):
        if (id, arm) in fingerprints and row.get("request") == fingerprints[id, arm]:
            plan.fresh[id, arm, repeat] = row
        else:
            plan.stale.add((id, arm, repeat))
        if (id, arm, repeat) in plan.fresh or "request" not in row or not suite.requests.is_surplus(arm, repeat):
            held.add((id, arm, repeat))
    if faults := [*unread_answer_files(suite), *read_diagnostics.faults]:
        # What cannot be read may be an answer, which would be paid for twice.
        raise MarkschemeError(*faults[:20])
    wanted = {(id, arm, repeat) for id, arm in questions for repeat in range(suite.requests.repeats(arm))}
    if suite.requests.asked_repeats is None:
        wanted |= held | {gap[:3] for gap in (*read_diagnostics.unanswered, *owed_repeats(suite, arms, selection.ids))}
    places = {key: place for place, key in enumerate(questions)}
    keys = sorted((key for key in wanted if key[:2] in places), key=lambda key: (key[2], places[key[:2]]))
    return plan._replace(jobs=[Job(arm, cases[id], questions[id, arm]._replace(repeat=n)) for id, arm, n in keys])


def _arms_to_run(suite: LoadedSuite, named: Collection[str]) -> list[str]:
    for name in named:
        if suite.arms and name not in suite.arms:
            hint = did_you_mean(name, suite.arms, f"the arms are: {', '.join(suite.arms)}")
            raise fault(f"there is no arm {name!r} in {CONFIG}", hint, suite.label)
    arms = [name for name, arm in suite.arms.items() if arm.provider and (not named or name in named)]
    if not arms:
        hint = f'rehearse with `grade run --mock`, or add to {CONFIG}:\n[arms.small]\nprovider = "openai"\nmodel = "…"'
        which = f"the arm {next(iter(named))!r} has no" if named else "no arm has a"
        raise fault(f"{which} provider, so there is nothing to call", hint, suite.label)
    return arms


def _cases_to_run(suite: LoadedSuite, ids: Collection[str]) -> dict[str, Row]:
    if suite.cases is None:
        hint = 'add cases.jsonl, with lines such as {"id": "t-1", "input": {"ticket": "…"}}'
        raise fault("there are no cases, so there is nothing to ask", hint, suite.label)
    for id in ids:
        if id not in suite.cases:
            raise fault(f"there is no case {id!r}", did_you_mean(id, suite.cases, "check the id"), suite.label)
    return {id: case for id, case in suite.cases.items() if not ids or id in ids}


def _question(suite: LoadedSuite, arm: str, id: str, case: Row) -> ProviderRequest:
    given = input_of(case)
    try:
        request = suite.requests.request(arm, given)
    except MarkschemeError as error:
        first = error.diagnostics[0]
        if first.message.startswith("cannot fill in"):
            raise MarkschemeError(first._replace(message=f"{first.message} (case {id})")) from None
        raise
    if request.prompt is None and type(given) is not str and suite.arms[arm].provider in HTTP_PROVIDERS:
        raise arm_fault(suite, arm, "has no prompt", 'write prompt.md beside the cases, or name one: prompt = "FILE"')
    question = ProviderRequest(id, 0, given, request)
    if suite.arms[arm].provider in HTTP_PROVIDERS and not question.text.strip():
        hint = "an empty message would be paid for; mend the prompt or the case"
        raise fault(f"the prompt for case {id} is empty", hint, suite.prompt_file(arm) or suite.label)
    return question
