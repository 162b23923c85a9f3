"""Plan a run: list every case, arm and repeat, and find which of them already have a fresh answer."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural, user_error
from markscheme.model.answer import AnswerKey, Row, input_of
from markscheme.runner.providers.base import ProviderRequest, arm_error
from markscheme.store.candidates import Candidates, Stamp
from markscheme.store.join import Selection
from markscheme.store.ledger import owed_repeats
from markscheme.store.reader import store_files
from markscheme.store.sources import unread_answer_files
from markscheme.suite.chat_prompts import has_unread_messages
from markscheme.suite.config import HTTP_PROVIDERS
from markscheme.suite.escalation import with_escalation_targets
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.prompts import names_for

_MAX_ERRORS = 20
# {name}, ${name} or $name: a field as other template languages write it.
_FOREIGN_PLACEHOLDER = re.compile(r"\$?\{(\w+)\}|\$(\w+)")


class Job(NamedTuple):
    """One answer to get: one repeat of one case, from one arm."""

    arm: str
    case: Row
    request: ProviderRequest

    @property
    def case_id(self) -> str:
        """The id of the case to answer."""
        return self.request.id

    @property
    def repeat(self) -> int:
        """Which repeat this is, counted from 0."""
        return self.request.repeat

    @property
    def key(self) -> AnswerKey:
        """The key of the answer that this job produces."""
        return self.request.id, self.arm, self.request.repeat

    @property
    def fingerprint(self) -> str:
        """The request's fingerprint. A stored answer is fresh if it has the same one."""
        return self.request.rendered.fingerprint


class Plan(NamedTuple):
    """A run's jobs, and the answers that are already stored for them."""

    arms: list[str]
    jobs: list[Job]
    """All of the work, done or not. Arms take turns, so a run that stops early has comparable answers from each."""
    fresh: dict[AnswerKey, Row]
    stale: set[AnswerKey]
    candidates: Candidates
    """The store as it was read for this plan."""
    warnings: Sequence[Diagnostic] = ()

    def missing(self, among: Sequence[Job] | None = None) -> list[Job]:
        """Return the jobs that have no fresh answer, out of `among` or else out of all."""
        if among is None:
            among = self.jobs
        return [job for job in among if job.key not in self.fresh]

    def fresh_rows(self, arm: str) -> list[Row]:
        """Return one arm's fresh answers."""
        return [row for (_, answer_arm, _), row in self.fresh.items() if answer_arm == arm]


_Requests = dict[tuple[str, str], ProviderRequest]
"""The request of the first repeat, by case id and arm."""


def build_plan(suite: LoadedSuite, selection: Selection) -> Plan:
    """Return the plan for the selected arms and cases.

    Raises MarkschemeError for a prompt that cannot be filled in, or a store that cannot be read.
    """
    arms = _select_arms(suite, selection.arms)
    cases = _select_cases(suite, selection.ids)
    requests = _build_requests(suite, arms, cases)
    warnings: list[Diagnostic] = []
    for arm in arms:
        own = [request for (_, its_arm), request in requests.items() if its_arm == arm]
        for warning in (_check_duplicate_prompts(suite, arm, own), *_unsent_part_warnings(suite, arm, own)):
            if warning and warning not in warnings:
                warnings.append(warning)

    rendered = {case_and_arm: request.rendered for case_and_arm, request in requests.items()}
    candidates = Candidates(suite, store_files(suite.store), selection, rendered)
    if errors := [*unread_answer_files(suite), *candidates.read_diagnostics.faults]:
        # What cannot be read may be an answer, which would be paid for twice.
        raise MarkschemeError(*errors[:_MAX_ERRORS])
    stored = _classify(candidates, requests)
    repeats = {arm: suite.requests.repeats(arm) for arm in arms}
    wanted = {(id, arm, repeat) for arm in arms for repeat in range(1, repeats[arm]) for id in cases}
    if suite.requests.asked_repeats is None:
        wanted |= stored.begun
        wanted.update(gap.key for gap in owed_repeats(suite, arms, selection.ids))
    return Plan(arms, _list_jobs(wanted, cases, requests), stored.fresh, stored.stale, candidates, warnings)


def _list_jobs(wanted: Iterable[AnswerKey], cases: dict[str, Row], requests: _Requests) -> list[Job]:
    """Return the first repeat of every request, and the other wanted ones: by repeat, then in the requests' order."""
    jobs = [Job(arm, cases[id], request) for (id, arm), request in requests.items()]
    further = [
        Job(arm, cases[id], requests[id, arm]._replace(repeat=repeat))
        for id, arm, repeat in wanted
        if repeat and (id, arm) in requests
    ]
    if further:
        order = {case_and_arm: index for index, case_and_arm in enumerate(requests)}
        jobs = sorted(jobs + further, key=lambda job: (job.repeat, order[job.case_id, job.arm]))
    return jobs


class _StoredAnswers(NamedTuple):
    fresh: dict[AnswerKey, Row]
    stale: set[AnswerKey]
    begun: set[AnswerKey]
    """What earlier runs answered or tried to. A run without `--repeats` keeps all of these up to date."""


def _classify(candidates: Candidates, requests: _Requests) -> _StoredAnswers:
    stored = _StoredAnswers({}, set(), {gap.key for gap in candidates.read_diagnostics.unanswered})
    for key, rows in candidates.rows.items():
        id, arm, repeat = key
        if (id, arm) not in requests:
            continue
        if fresh := candidates.only_row_if_fresh(key) or _fresh_row(candidates, key):
            stored.fresh[key] = fresh
        else:
            stored.stale.add(key)
        if not repeat:
            continue  # the first is always wanted
        if fresh or any("request" not in row for row in rows) or not candidates.suite.requests.is_surplus(arm, repeat):
            stored.begun.add(key)
    return stored


def _fresh_row(candidates: Candidates, key: AnswerKey) -> Row | None:
    rows = candidates.rows[key]
    today = candidates.stamp(key, rows[-1])
    assert isinstance(today, Stamp)  # its request has been built
    for row in reversed(rows):
        if row.get("request") == today.fingerprint:
            return row
    if today.as_text:
        return next((row for row in rows if row.get("request") == today.as_text.fingerprint), None)
    return None


def _select_arms(suite: LoadedSuite, named: Collection[str]) -> list[str]:
    for name in named:
        if suite.arms and name not in suite.arms:
            hint = did_you_mean(name, suite.arms, f"the arms are: {', '.join(suite.arms)}")
            raise user_error(f"there is no arm {name!r} in {CONFIG}", hint, suite.label)
    arms = [name for name, arm in suite.arms.items() if arm.provider and (not named or name in named)]
    if arms:
        return arms
    problem = "no arm has a provider"
    if named:
        problem = f"the arm {next(iter(named))!r} has no provider"
    hint = f'rehearse with `grade run --mock`, or add to {CONFIG}:\n[arms.small]\nprovider = "openai"\nmodel = "…"'
    raise user_error(f"{problem}, so there is nothing to call", hint, suite.label)


def _select_cases(suite: LoadedSuite, ids: Collection[str]) -> dict[str, Row]:
    if suite.cases is None:
        hint = 'add cases.jsonl, with lines such as {"id": "t-1", "input": {"ticket": "…"}}'
        raise user_error("there are no cases, so there is nothing to ask", hint, suite.label)
    for id in ids:
        if id not in suite.cases:
            raise user_error(f"there is no case {id!r}", did_you_mean(id, suite.cases, "check the id"), suite.label)
    return {id: case for id, case in suite.cases.items() if not ids or id in ids}


def _build_requests(suite: LoadedSuite, arms: Sequence[str], cases: dict[str, Row]) -> _Requests:
    requests = {}
    called_arms = with_escalation_targets(suite.arms, arms)
    for id, case in cases.items():
        case_input = input_of(case)
        for arm in called_arms:
            # An escalation target's request is built too, so that an error in its prompt shows before any call.
            request = _build_request(suite, arm, id, case_input)
            if arm in arms:
                requests[id, arm] = request
    return requests


def _build_request(suite: LoadedSuite, arm: str, id: str, case_input: Any) -> ProviderRequest:
    try:
        rendered = suite.requests.request(arm, case_input)
    except MarkschemeError as error:
        first = error.diagnostics[0]
        if first.message.startswith("cannot fill in"):
            raise MarkschemeError(first._replace(message=f"{first.message} (case {id})")) from None
        raise
    request = ProviderRequest(id, 0, case_input, rendered)
    if suite.arms[arm].provider in HTTP_PROVIDERS:
        suite.requests.chat_prompt(arm)  # raises if its source would be sent in place of its messages
        if rendered.prompt is None and rendered.messages is None and type(case_input) is not str:
            hint = 'write prompt.md beside the cases, or name one: prompt = "FILE"'
            raise arm_error(suite, arm, "has no prompt", hint)
        if not request.text.strip():
            hint = "an empty message would be paid for; fix the prompt or the case"
            raise user_error(f"the prompt for case {id} is empty", hint, suite.prompt_file(arm) or suite.label)
    return request


def _unsent_part_warnings(suite: LoadedSuite, arm: str, requests: Iterable[ProviderRequest]) -> Iterator[Diagnostic]:
    """Yield a warning for what the prompt's file holds and a request leaves out."""
    path = suite.prompt_file(arm)
    if not path:
        return
    if histories := [request.id for request in requests if request.rendered.prompt is None]:
        message = f"this prompt is not sent for {plural(len(histories), 'case')} whose input is a list of messages"
        hint = f"{histories[0]} is one; to send instructions before the messages, give the arm a `system_file`"
        yield Diagnostic(message, hint, path)
    if suite.arms[arm].provider not in HTTP_PROVIDERS:
        return
    if (chat := suite.requests.chat_prompt(arm)) and (keys := chat.unsent_keys()):
        message = f"only the `messages` of this prompt are sent, and not: {', '.join(keys)}"
        yield Diagnostic(message, f"set the model and its settings on the arm, in {CONFIG}", path)
    if not chat and (prompt := suite.requests.prompt(arm)) and has_unread_messages(prompt):
        hint = "to send messages, list them under `messages` in a .yaml or .json file, each with `role` and `content`"
        yield Diagnostic("this prompt seems to hold messages, and is sent whole as one user message", hint, path)


def _check_duplicate_prompts(suite: LoadedSuite, arm: str, requests: Iterable[ProviderRequest]) -> Diagnostic | None:
    """Return a warning if two cases with different inputs would be sent the same text.

    Raises MarkschemeError when the cause is clear: a field written in another template language.
    """
    first_with_text: dict[tuple[str | None, str | None], ProviderRequest] = {}
    for request in requests:
        first = first_with_text.setdefault((request.rendered.prompt, request.rendered.system), request)
        if request.rendered.prompt is not None and first.input != request.input:
            return _explain_duplicate_prompt(suite, arm, first, request)
    return None


def _explain_duplicate_prompt(
    suite: LoadedSuite, arm: str, first: ProviderRequest, second: ProviderRequest
) -> Diagnostic | None:
    message = f"the cases {first.id} and {second.id} have different inputs, and get the same prompt"
    first_fields, second_fields = names_for(first.input), names_for(second.input)
    differing = [name for name in first_fields | second_fields if first_fields.get(name) != second_fields.get(name)]
    path = suite.prompt_file(arm) or suite.label
    # A function can take the input as an argument, so its prompt need not hold it.
    is_function = suite.arms[arm].function is not None
    for placeholder in _FOREIGN_PLACEHOLDER.finditer(f"{first.text}\n{first.rendered.system or ''}"):
        name = placeholder[1] or placeholder[2]
        if name in differing:
            diagnostic = Diagnostic(message, f"{placeholder[0]} is not filled in; write {{{{ {name} }}}}", path)
            if is_function:
                return diagnostic
            raise MarkschemeError(diagnostic)
    if is_function:
        return None
    return Diagnostic(message, f"write {{{{ {differing[-1]} }}}} where it belongs in the prompt", path)
