"""Synthetic answers, about 4% of which fail a check: support tickets of 700 bytes a row, and orders of four lines."""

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
MEASURES = """
measure "urgency" count output.urgency
measure "length of the issue" mean len(output.issue)
measure "right order" mean output.order_id in input.ticket by output.urgency
"""
ORDER_RULES = """
let firm = [line for line in output.lines if line.status == "confirmed"]

check "every product exists" fatal
  for line in firm
  require line.sku in [product.sku for product in table("products.csv")]

rule "each item is confirmed"
  for item in expected.items
  let amounts = [line.qty for line in firm if line.sku == item.sku]
  pass                     when sum(amounts) == item.qty
  fatal "the wrong amount" when amounts is not empty
  missed "dropped"         otherwise

check "nothing is added" fatal
  for line in firm
  require line.sku in [item.sku for item in expected.items]
"""
PRODUCTS = [f"P-{number:03}" for number in range(500)]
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


def order_rows(count):
    """Yield `count` orders with their answer keys, the same ones on every run. One line in a hundred is wrong."""
    rng = random.Random(count)
    for number in range(count):
        items = [{"sku": sku, "qty": rng.randrange(1, 13)} for sku in rng.sample(PRODUCTS, 4)]
        mistakes = rng.choices([{}, {"status": "ask"}, {"qty": 50}, {"sku": "P-999"}], [297, 1, 1, 1], k=len(items))
        lines = [{"status": "confirmed", **item, **mistake} for item, mistake in zip(items, mistakes, strict=True)]
        yield {"id": f"o-{number}", "expected": {"items": items}, "output": json.dumps({"lines": lines})}


def write(path, items):
    """Write the items as JSON lines, and return the path."""
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(item) + "\n" for item in items)
    return path
