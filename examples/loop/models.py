"""Stand-ins for two models. Their answers and costs are synthetic."""

import json
import re
from typing import Any


def _right(prompt: str) -> dict[str, str]:
    topic = "delivery" if "late" in prompt or "parcel" in prompt else "billing"
    return {"order_id": re.findall(r"\d{5}", prompt)[0], "topic": topic, "reply": "We are looking into it."}


def big(prompt: str) -> dict[str, Any]:
    return {"output": json.dumps(_right(prompt)), "cost": 0.02}


def small(prompt: str) -> dict[str, Any]:
    """Swaps two digits until it is told, and never stops promising a date for a late order."""
    answer = _right(prompt)
    if "late" in prompt:
        answer["reply"] = "It will come tomorrow."
    elif "twice" in prompt and "failed these checks" not in prompt:
        first, second, third, *rest = answer["order_id"]
        answer["order_id"] = "".join([first, third, second, *rest])
    return {"output": json.dumps(answer), "cost": 0.002}
