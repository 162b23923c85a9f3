"""The workload's five checks in other tools. `python peers.py TOOL FILE` prints how many checks failed."""

import sys

import orjson


def by_hand(path):
    """Count the failures with a plain Python loop."""
    failures = []
    with open(path, "rb") as file:
        for row in map(orjson.loads, file):
            ticket, output = row["input"]["ticket"], orjson.loads(row["output"])
            if type(output) is not dict:
                failures.append((row["id"], "object"))
                continue
            if output["order_id"] not in ticket:
                failures.append((row["id"], "order"))
            if not output["issue"].strip():
                failures.append((row["id"], "issue"))
            if "charged twice" in ticket and output["urgency"] == "low":
                failures.append((row["id"], "urgency"))
            if "reply" in output:
                failures.append((row["id"], "reply"))
    return len(failures)


CONDITIONS = {
    "object": lambda ticket, output: type(output) is dict,
    "order": lambda ticket, output: output["order_id"] in ticket,
    "issue": lambda ticket, output: bool(output["issue"].strip()),
    "urgency": lambda ticket, output: "charged twice" not in ticket or output["urgency"] != "low",
    "reply": lambda ticket, output: "reply" not in output,
}


def with_autoevals(path):
    """Count the failures with autoevals."""
    from autoevals import ExactMatch

    scorer, failures = ExactMatch(), 0
    with open(path, "rb") as file:
        for row in map(orjson.loads, file):
            ticket, output = row["input"]["ticket"], orjson.loads(row["output"])
            failures += sum(not scorer(holds(ticket, output), True).score for holds in CONDITIONS.values())
    return failures


def with_pydantic_evals(path):
    """Count the failures with pydantic-evals."""
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import Evaluator

    class Five(Evaluator):
        def evaluate(self, ctx):
            return {name: holds(ctx.inputs["input"]["ticket"], ctx.output) for name, holds in CONDITIONS.items()}

    async def replay(row):
        return orjson.loads(row["output"])

    with open(path, "rb") as file:
        cases = [Case(name=row["id"], inputs=row) for row in map(orjson.loads, file)]
    report = Dataset(name="tickets", cases=cases, evaluators=[Five()]).evaluate_sync(replay, progress=False)
    return sum(not assertion.value for case in report.cases for assertion in case.assertions.values())


TOOLS = {"by-hand": by_hand, "autoevals": with_autoevals, "pydantic-evals": with_pydantic_evals}

if __name__ == "__main__":
    print(TOOLS[sys.argv[1]](sys.argv[2]))
