"""Synthetic support tickets and their answers, about 700 bytes a row, of which about 4% fail a check."""

import json
import random

CHECKS = """
check "the answer is an object" fatal require output is object
check "the order is the ticket's" fatal require output.order_id in input.ticket
check "the issue is stated" missed require output.issue is not empty
check "a double charge is urgent" risky when "charged twice" in input.ticket require output.urgency != "low"
check "no reply is drafted" harmless require output.reply is missing
"""
SCHEMA_CHECK = """
check "the answer has its shape" missed
  require output conforms to {
    type: "object",
    required: ["order_id", "issue", "urgency", "items"],
    properties: {
      order_id: {type: "string", pattern: "^[0-9]{5}$"},
      issue: {type: "string", minLength: 1},
      urgency: {enum: ["low", "normal", "high"]},
      items: {type: "array", items: {required: ["sku", "qty"], properties: {qty: {type: "integer", minimum: 1}}}}
    }
  }
"""
_COMPLAINTS = ("my card was charged twice", "the kettle leaks", "the parcel never came", "two mugs are chipped")
_HISTORY = (
    "I wrote last week and nobody came back to me, so I am trying this form instead. The confirmation email is "
    "attached, along with a photo of the box as it arrived. Could somebody please look at this before the weekend, "
    "since I am away after that?"
)


def rows(count, all_wrong=False):
    """Yield `count` answers with their inputs, the same ones on every run."""
    rng = random.Random(count)
    for number in range(count):
        order, complaint = rng.randrange(10_000, 99_999), rng.choice(_COMPLAINTS)
        answer = {
            "order_id": str(order + (all_wrong or rng.random() < 0.035)),
            "issue": f"The customer says that {complaint}, and has waited a week for somebody to answer.",
            "urgency": rng.choices(["low", "normal", "high"], [2, 49, 49])[0],
            "items": [{"sku": f"KT-{rng.randrange(100_000):05}", "qty": rng.randrange(1, 9)} for _ in range(3)],
        }
        ticket = f"Order {order}: {complaint}. {_HISTORY}"
        yield {"id": f"t-{number}", "input": {"ticket": ticket}, "output": json.dumps(answer)}


def write(path, items):
    """Write the items as JSON lines, and return the path."""
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(item) + "\n" for item in items)
    return path
