"""Decide what an HTTP error means for a run: retry the call, give it up, or stop the run."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from markscheme.model.finish import BROKE_OFF
from markscheme.runner.providers.base import CallFailed
from markscheme.store.responses import Reply, error_text, get_nested, objects

_QUOTA_ERROR_CODES = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
    "budget_exceeded",
)
_STATUS_OF_ERROR_NAME = {
    **dict.fromkeys(("server_error", "api_error", "internal_error", "internal_server_error", "internal"), 500),
    **dict.fromkeys(("overloaded_error", "service_unavailable", "unavailable", "timeout_error"), 503),
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded"), 429),
}
_ADDRESS_HINT = "check `model` and `base_url`, which mostly ends in /v1 for `openai`, and not for the other providers"
_SPEND_LIMIT = re.compile(r"(?i)spend(ing)? limit|usage limit|credit balance|(budget|key) limit")
_BAD_KEY = re.compile(r"(?i)API key (not valid|expired)")
_BLOCKED_PROMPT = re.compile(r"(?i)moderation|flagged|guardrail|injection|content.?(policy|filter)|safety|\bPII\b")
_NO_ACCESS = re.compile(
    r"(?i)\bkey\b|api_key|token\b|credential|permission|authori[sz]|authenticat|\baccess\b|country|region|^forbidden$"
)
_KEY_HINT = "the key was refused; check the variable that `api_key_env` names"


def classify_http_error(status: int, headers: Mapping[str, str], body: Any, text: str, url: str = "") -> CallFailed:
    """Return the failure for an error response. `body` is the parsed `text`, or None."""
    if type(body) is list and body:
        body = body[0]
    reason = text
    if type(body) is dict:
        reason = error_text(body)
    message = f"HTTP {status}: {reason}".removesuffix(": ")
    error = get_nested(body, "error")
    details = objects(get_nested(error, "details"))
    retry_after = _parse_retry_after(headers, details)
    limit_source = get_nested(error, "metadata", "limit_source")
    if status == 402 and (limit_source == "openrouter_in_flight_budget" or retry_after is not None):
        return CallFailed(message, retryable=True, retry_after=retry_after)
    if status == 402 and "weight_exceeds_budget" in text:  # this one request is too large for OpenRouter's balance
        return CallFailed(message)
    if _is_out_of_quota(status, error, details, reason):
        return CallFailed(message, stop_hint="the quota is used up; raise it with the provider, and run again")
    is_bad_key = any(detail.get("reason") == "API_KEY_INVALID" for detail in details) or _BAD_KEY.search(reason)
    if status == 401 or (status == 400 and is_bad_key):
        return CallFailed(message, stop_hint=_KEY_HINT)
    if status == 403:
        return _classify_forbidden(message, body, reason)
    if 300 <= status < 400:
        return CallFailed(f"HTTP {status}: a redirect, which is not followed; check `base_url`")
    if status in (404, 405) and url:
        return CallFailed(f"HTTP {status} from {url}: {reason}".removesuffix(": "), address_hint=_ADDRESS_HINT)
    should_retry = headers.get("x-should-retry")
    if should_retry in ("true", "false"):
        retryable = should_retry == "true"
    else:
        retryable = status in (408, 409, 429) or status >= 500
    return CallFailed(message, retryable=retryable, retry_after=retry_after)


def _classify_forbidden(message: str, body: Any, reason: str) -> CallFailed:
    """Return the failure for a 403, which may be about the key, or only about this prompt."""
    names = " ".join(str(get_nested(body, "error", key)) for key in ("type", "code", "status"))
    if _BLOCKED_PROMPT.search(f"{reason} {names}") or get_nested(body, "error", "metadata", "patterns"):
        return CallFailed(message)
    if type(body) is dict and (_NO_ACCESS.search(reason) or _NO_ACCESS.search(names)):
        return CallFailed(message, stop_hint=_KEY_HINT)
    # It could be either, such as a firewall's page. The arm stops if its next calls get no further.
    return CallFailed(message, address_hint="if every call gets this, check the key that `api_key_env` names")


def classify_error_in_success(body: Any, text: str, reply: Reply) -> CallFailed:
    """Return the failure for a 200 that holds an error. A gateway that has sent 200 puts the real status inside."""
    choices = objects(get_nested(body, "choices"))
    errors = objects([holder.get("error") for holder in (body, *choices)])
    status = next(filter(None, map(_status_in, errors)), None)
    if status is None:
        return CallFailed(reply.error or "", retryable=reply.finish == BROKE_OFF, billed=True)
    failure = classify_http_error(status, {}, {"error": errors[0]}, text)
    failure.billed = bool(reply.usage or reply.text)
    return failure


def _status_in(error: dict[str, Any]) -> int | None:
    """Return the HTTP status that an error object gives, as a number or by name."""
    for key in ("code", "status", "status_code", "type"):
        word = str(error.get(key)).lower()
        if re.fullmatch(r"[45][0-9][0-9]", word):
            return int(word)
        if word in _STATUS_OF_ERROR_NAME:
            return _STATUS_OF_ERROR_NAME[word]
    return None


def _is_out_of_quota(status: int, error: Any, details: list[dict[str, Any]], reason: str) -> bool:
    codes = (get_nested(error, "type"), get_nested(error, "code"), get_nested(error, "details", "error_code"))
    quotas = (str(violation.get("quotaId")) for detail in details for violation in objects(detail.get("violations")))
    return (
        status == 402
        or any(code in _QUOTA_ERROR_CODES for code in codes)
        or (status == 429 and any("PerDay" in quota for quota in quotas))
        or (status in (400, 403) and bool(_SPEND_LIMIT.search(reason)))
        or (status == 403 and bool(get_nested(error, "metadata", "limit_source")))
    )


def _parse_retry_after(headers: Mapping[str, str], details: list[dict[str, Any]]) -> float | None:
    """Return the seconds that the provider asks us to wait, from its headers or from Gemini's error details."""
    delays = [(str(detail.get("retryDelay")).removesuffix("s"), 1) for detail in details]
    for text, units_per_second in ((headers.get("retry-after-ms"), 1000), (headers.get("retry-after"), 1), *delays):
        with suppress(ValueError):
            if math.isfinite(seconds := float(text or "") / units_per_second):
                return max(0.0, seconds)
    with suppress(ValueError, OverflowError):
        retry_time = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, (retry_time.replace(tzinfo=retry_time.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return None
