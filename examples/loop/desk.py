"""A support desk behind a loop. The models are stubs with synthetic answers, so this runs offline."""

import re
from pathlib import Path

import models

from markscheme.loop import Answer, Decision, Loop, Task

TICKETS = {
    "A failed verification, then a passing retry": "I was charged twice for order 88213.",
    "The cap is hit": "Order 40417 is late. When will it come?",
    "A guardrail blocks a refund": "Order 51902 came broken. I want my $900 back.",
}


def small_router(task: Task) -> Decision:
    if "$" in task.input["ticket"]:
        return Decision("reply", 0.4, cost=0.0001)
    return Decision("reply", 0.95, cost=0.0001)


def big_router(task: Task) -> Decision:
    amount = int(re.findall(r"\$(\d+)", task.input["ticket"])[0])
    return Decision("refund", 0.9, arguments={"amount": amount}, cost=0.004)


def refund_limit(task: Task) -> bool:
    return task.action != "refund" or task.arguments["amount"] <= 100


def writer(task: Task) -> Answer:
    return Answer(**models.small(f"{task.input['ticket']}\n\n{task.feedback}"))


desk = Loop(
    writer,
    Path(__file__).parent,
    assemble=lambda ticket: {"ticket": ticket},
    decide=small_router,
    actions=["reply", "refund"],
    threshold=0.8,
    escalate=big_router,
    guardrails=[refund_limit],
    attempts=3,
    spend=0.05,
)

if __name__ == "__main__":
    print("\n\n".join(f"# {title}\n{desk.run(ticket).trace}" for title, ticket in TICKETS.items()))
