"""Whatever the stages return or throw, the loop ends within its caps and accepts nothing that failed verification."""

import asyncio
import itertools
import json
import math
import random
from collections import Counter

import pytest

import markscheme
from markscheme.loop import Accepted, Answer, Decision, Loop

CHECKS = """
check "id" fatal require output.id appears in input.ticket
check "sure" risky require output.sure ?? true
check "topic" missed require (output.topic ?? "x") != ""
check "short" harmless require output.note is missing
check "limit" fatal when output.big ?? false require input.limit > 0
check "key" fatal require output == expected
"""
GRADES = ["fatal", "risky", "missed", "harmless"]
REQUEST = {"ticket": "order 88213"}
ACTIONS = ["reply", "refund"]


class Unprintable(Exception):
    def __str__(self):
        raise ValueError


def holds_itself():
    value = []
    value.append(value)
    return value


ERRORS = [ValueError("\x1b[2J"), StopIteration(), StopAsyncIteration(), Unprintable(), RecursionError(), TimeoutError()]
JUNK = [None, True, 1, "", "yes", "\ud800", b"\xff", math.nan, -math.inf, -1, 10**400, [], [1], {1: {2}}, object()]
JUNK += [holds_itself(), itertools.count(), Accepted, ValueError(), Decision("reply", 1), Answer({"id": "1"})]
FLAWS = [{"id": "82813"}, {"sure": False}, {"topic": ""}, {"note": "hi"}, {"big": True}, {"id": None}]


class Stages:
    """Stages that misbehave at random, and an account of their calls that owes nothing to the loop's."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0, 0.02, 0.2])
        self.calls = []

    def odd(self, usual):
        return self.random.choice(JUNK) if self.random.random() < self.oddness else usual

    def cost(self):
        return self.odd(self.random.choice([0, 0.125, 0.25, 1]))

    def decision(self):
        action, confidence = self.random.choice([*ACTIONS * 4, "wire"]), self.random.choice([0.2, 0.5, 0.9, 1, 1])
        return Decision(self.odd(action), self.odd(confidence), arguments=self.odd(None), cost=self.cost())

    def answer(self):
        output = {"id": "88213"}
        for flaw in self.random.sample(FLAWS, self.random.choice([0, 1, 1, 2])):
            output |= flaw
        text = json.dumps(output)
        output = self.odd(self.random.choice([output, text, f"```json\n{text}\n```", text[:-3]]))
        return Answer(output, cost=self.cost(), finish=self.odd(None), tool_calls=self.odd([]), steps=self.odd([]))

    def stage(self, name, usual):
        def plain(task):
            call = {"name": name, "action": getattr(task, "action", None)}
            self.calls.append(call)
            if name != "assemble" and type(task.input) is dict:
                task.input.update(ticket="82813", limit=1)
            if self.random.random() < self.oddness / 2:
                raise self.random.choice(ERRORS)
            call["returned"] = self.odd(usual())
            return call["returned"]

        async def waiting(task):
            await asyncio.sleep(0)
            return plain(task)

        return self.random.choice([plain, plain, plain, waiting, lambda task: waiting(task)])

    def settings(self):
        choose = self.random.choice
        settings = {
            "work": self.stage("work", self.answer),
            "assemble": choose([None, self.stage("assemble", lambda: dict(REQUEST))]),
            "guardrails": [self.stage("guardrail", lambda: self.random.random() < 0.95)] * choose([0, 1, 2]),
            "attempts": choose([1, 2, 3, 5]),
            "turns": choose([None, None, 1, 4, 7]),
            "spend": choose([None, None, 0, 0.5, 3]),
            "retry_on": self.random.sample(GRADES, choose([0, 2, 3, 4])),
        }
        if choose([True, False]):
            settings |= {"decide": self.stage("decide", self.decision), "actions": ACTIONS, "threshold": 0.5}
            settings["escalate"] = choose([None, self.stage("escalate", self.decision)])
        return settings


def assert_within_caps(calls, settings):
    turns = [call for call in calls if call["name"] in ("decide", "escalate", "work")]
    assert sum(call["name"] == "work" for call in calls) <= settings["attempts"]
    assert len(turns) <= (settings["turns"] or 3 * settings["attempts"])
    if settings["spend"] is not None and turns:
        before_the_last = [call["returned"].cost for call in turns[:-1]]
        assert all(cost >= 0 for cost in before_the_last) and sum(before_the_last) < settings["spend"]


def assert_work_was_permitted(calls, settings):
    guards = len(settings["guardrails"])
    for at in (at for at, call in enumerate(calls) if call["name"] == "work"):
        assert [(c["name"], c["returned"] is True) for c in calls[at - guards : at]] == [("guardrail", True)] * guards
        if "decide" in settings:
            decision = calls[at - guards - 1]["returned"]
            assert calls[at]["action"] == decision.action and decision.action in ACTIONS
            assert 0.5 <= decision.confidence <= 1


def assert_verified(result, calls, settings, oracle):
    answer = [call for call in calls if call["name"] == "work"][-1]["returned"]
    answer = answer if isinstance(answer, Answer) else Answer(answer)
    grades = {finding.grade for finding in oracle.grade(answer.output, input=REQUEST, finish=answer.finish).findings}
    assert not grades & {"fatal", *settings["retry_on"]}
    assert result.output["id"] == "88213"


@pytest.mark.parametrize("caller", ["sync", "async"])
def test_the_loop_ends_within_its_caps_and_accepts_only_what_passed(write, caller):
    folder = write({"all.checks": CHECKS, "keyless.checks": CHECKS.partition('check "key"')[0]})
    suite, oracle = markscheme.load(folder / "all.checks"), markscheme.load(folder / "keyless.checks")
    endings = Counter()
    with asyncio.Runner() as runner:
        for seed in range(600):
            stages = Stages(f"{caller} {seed}")
            settings = stages.settings()
            loop = Loop(suite=suite, **settings)
            result = loop.run(REQUEST) if caller == "sync" else runner.run(loop.run_async(REQUEST))
            endings[type(result).__name__] += 1
            assert_within_caps(stages.calls, settings)
            assert_work_was_permitted(stages.calls, settings)
            if isinstance(result, Accepted):
                assert_verified(result, stages.calls, settings, oracle)
            else:
                assert not hasattr(result, "output")
            assert str(result.trace).replace("\n", "").isprintable()
            json.dumps(result.trace.row(), allow_nan=False)
    assert len(endings) == 4 and min(endings.values()) > 10, endings
