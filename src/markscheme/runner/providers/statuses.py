"""What an HTTP error means for a run: try again, give up this call, or stop."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from markscheme.runner.providers.base import CallFailed
from markscheme.store.responses import error_text, get_nested, objects

_OUT_OF_QUOTA = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
)
_WRONG_ADDRESS = "check `model` and `base_url`, which mostly ends in /v1 for `openai`, and not for the other providers"
_SPEND_LIMIT = re.compile(r"(?i)spend(ing)? limit|usage limit|credit balance")
_BAD_KEY = re.compile(r"(?i)API key (not valid|expired)")
_ABOUT_THE_PROMPT = re.compile(r"(?i)moderation|flagged")


def failure_of(status: int, headers: Mapping[str, str], body: Any, text: str, url: str = "") -> CallFailed:
    """`body` is the parsed `text`, or None."""
    body = body[0] if type(body) is list and body else body
    said = error_text(body) if type(body) is dict else text
    message = f"HTTP {status}: {said}".removesuffix(": ")
    error = get_nested(body, "error")
    details = objects(get_nested(error, "details"))
    if _is_out_of_quota(status, error, details, said):
        return CallFailed(message, stop="the quota is used up; raise it with the provider, and run again")
    is_bad_key = any(detail.get("reason") == "API_KEY_INVALID" for detail in details) or _BAD_KEY.search(said)
    if status == 401 or (status == 403 and not _ABOUT_THE_PROMPT.search(said)) or (status == 400 and is_bad_key):
        return CallFailed(message, stop="the key was refused; check the variable that `api_key_env` names")
    if 300 <= status < 400:
        return CallFailed(f"HTTP {status}: a redirect, which is not followed; check `base_url`")
    if status in (404, 405) and url:
        return CallFailed(f"HTTP {status} from {url}: {said}".removesuffix(": "), advice=_WRONG_ADDRESS)
    advice = headers.get("x-should-retry")
    retry = advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500))
    return CallFailed(message, retry=retry, wait=_wait(headers, details))


def _is_out_of_quota(status: int, error: Any, details: list[dict[str, Any]], said: str) -> bool:
    codes = (get_nested(error, "type"), get_nested(error, "code"), get_nested(error, "details", "error_code"))
    quotas = (str(one.get("quotaId")) for detail in details for one in objects(detail.get("violations")))
    return (
        status == 402
        or any(code in _OUT_OF_QUOTA for code in codes)
        or (status == 429 and any("PerDay" in quota for quota in quotas))
        or (status == 400 and bool(_SPEND_LIMIT.search(said)))
    )


def _wait(headers: Mapping[str, str], details: list[dict[str, Any]]) -> float | None:
    delays = [(str(detail.get("retryDelay")).removesuffix("s"), 1) for detail in details]
    for text, per_second in ((headers.get("retry-after-ms"), 1000), (headers.get("retry-after"), 1), *delays):
        with suppress(ValueError):
            if math.isfinite(seconds := float(text or "") / per_second):
                return max(0.0, seconds)
    with suppress(ValueError, OverflowError):
        then = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, (then.replace(tzinfo=then.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return None
