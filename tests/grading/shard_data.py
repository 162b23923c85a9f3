"""A messy file of answers, long enough to split many times."""

import json
import random

CHECKS = """
use "std/json"
let known = [row.sku for row in table("skus.csv")]
check "known" fatal require output.sku in known
check "shape" missed require output conforms to "shape.json"
check "keyed" risky when input.n % 50 == 0 require output.qty == expected.qty
measure "amount" mean output.qty / 7 by input.n % 3
measure "skus" count output.sku by input.n % 2
ship when rate("shape", group="g1") > 0.99
"""
SUITE = {"2026-01-01-a.checks": CHECKS, "skus.csv": "sku\nA\nB\n", "shape.json": {"required": ["qty"]}}


def answers(count, ids=True, damage=False):
    rng = random.Random(count)
    lines = []
    for n in range(count):
        output = json.dumps(
            {"sku": rng.choice("AAAAABBBBC"), "qty": rng.randrange(3), "note": "é\u2028" * rng.randrange(9)}
        )
        output = rng.choice([output] * 12 + [output[:-4], f"```json\n{output}\n```", "no"])
        row = {"arm": rng.choice("xy"), "group": f"g{n % 3}", "input": {"n": n}, "output": output}
        row |= {"id": f"t{n}"} if ids and not (damage and n % 97 == 96) else {}
        row |= {"expected": {"qty": 1}} if n % 200 or not damage else {}
        lines.append(json.dumps(row, ensure_ascii=False))
        if damage and n % 41 == 40:
            lines.append(rng.choice(["", "  ", '{"id": "torn', "[1]"]))
    return "\n".join(lines)
