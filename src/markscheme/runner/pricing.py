"""Work out what an arm's calls cost, from its configured price or from a price list."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from markscheme.model.usage import PRICE_OPTIONS, USUAL_OPTIONS
from markscheme.runner.providers.base import ProviderRequest, arm_error, max_input_tokens
from markscheme.suite.config import HTTP_PROVIDERS, Arm, Config, Price
from markscheme.suite.loaded import LoadedSuite

_NO_SURCHARGE = (*USUAL_OPTIONS, "standard_only", "on_demand", "flex")
_MILLION = 1_000_000
_MAX_TOKENS = 10**12
_PRICE_HINT = "add price = { input = 0.15, output = 0.60 }, in dollars per million tokens; 0 is fine for a local model"


class Tokens(NamedTuple):
    """The token counts of one call."""

    input: int
    """All input tokens, including those read from or written to the provider's cache."""
    output: int
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """Those of `cache_write` that stay in the cache for an hour."""
    options: Mapping[str, str] = {}
    """The service tier, speed or region that the response reports. They override those that the arm asked for."""


TYPICAL_CALL = Tokens(1000, 1000)
"""A call by which to compare prices."""


class Pricing(NamedTuple):
    """An arm and its price."""

    arm: Arm
    charge: Callable[[Tokens], float] = lambda _: 0.0
    """Returns the dollars that so many tokens cost."""

    @property
    def is_free(self) -> bool:
        """Whether the arm's tokens cost nothing."""
        return not self.charge(TYPICAL_CALL)

    def worst_case(self, request: ProviderRequest) -> float:
        """Return the most that a request can cost, however the provider's cache treats its input."""
        input, output = max_input_tokens(self.arm, request), self.arm.token_limit or 0
        return max(
            # A call that asks for a cheaper tier may be served at the standard one.
            self.charge(Tokens(input, output, options={"service_tier": "standard"})),
            self.charge(Tokens(input, output)),
            self.charge(Tokens(input, output, cache_read=input)),
            self.charge(Tokens(input, output, cache_write=input)),
            self.charge(Tokens(input, output, cache_write=input, cache_write_1h=input)),
        )

    def cost_of_usage(self, usage: Any) -> float | None:
        """Return the cost of a response's `usage`, or None if that is missing or not believable."""
        if self.is_free:
            return 0.0
        if not isinstance(usage, Mapping):
            return None
        counts = [usage.get("input_tokens"), usage.get("output_tokens")]
        counts += [usage.get(name, 0) for name in ("cached_tokens", "cache_write_tokens", "cache_write_1h_tokens")]
        valid = [count for count in counts if type(count) is int and 0 <= count < _MAX_TOKENS]
        if len(valid) < len(counts) or not any(valid):
            return None
        input, output, cache_read, cache_write, cache_write_1h = valid
        cache_write = max(cache_write, cache_write_1h)
        input = max(input, cache_read + cache_write)
        return self.charge(Tokens(input, output, cache_read, cache_write, cache_write_1h, _price_options(usage)))


def get_cap(config: Config | None) -> float | None:
    """Return the configured spending cap in dollars, or None if there is none."""
    return config.budget.cap if config else None


def resolve_pricing(suite: LoadedSuite, name: str) -> Pricing:
    """Return an arm's pricing. Raises MarkschemeError unless its spending can be held under a cap."""
    arm = suite.arms[name]
    is_http = arm.provider in HTTP_PROVIDERS
    if arm.price:
        pricing = Pricing(arm, partial(_charge_at_price, arm.price))
    elif not is_http:
        pricing = Pricing(arm)
    elif charge := _find_list_price(arm):
        pricing = Pricing(arm, charge)
        if option := _find_unpriced_option(arm, charge):
            raise arm_error(suite, name, f"has no known price for {arm.model!r} with {option}", _PRICE_HINT)
    else:
        raise arm_error(suite, name, f"has no known price for {arm.model!r}", _missing_price_hint())

    if arm.provider == "anthropic" and not arm.max_tokens:
        raise arm_error(suite, name, "has no `max_tokens`, which Anthropic requires", "add max_tokens = 400")
    if not (pricing.is_free or arm.token_limit):
        hint = "add max_tokens = 400, or `max_completion_tokens` for OpenAI's reasoning models"
        raise arm_error(suite, name, "has a price and no `max_tokens`, so a call's cost has no bound", hint)
    needs_cap = is_http or not (pricing.is_free or arm.provider == "mock")
    if needs_cap and get_cap(suite.config) is None:
        hint = "add these two lines, with the most that this suite may ever spend, in dollars:\n[budget]\ncap = 5.00"
        raise arm_error(suite, name, "does not start without a budget cap", hint)
    return pricing


def _charge_at_price(price: Price, tokens: Tokens) -> float:
    read_price = price.input if price.cached_input is None else price.cached_input
    write_price = price.input if price.cache_write is None else price.cache_write
    uncached = tokens.input - tokens.cache_read - tokens.cache_write
    input_cost = uncached * price.input + tokens.cache_read * read_price + tokens.cache_write * write_price
    if price.cache_write_1h is not None:
        input_cost += tokens.cache_write_1h * (price.cache_write_1h - write_price)
    return (input_cost + tokens.output * price.output) / _MILLION


def _price_options(fields: Mapping[str, Any]) -> dict[str, str]:
    """Return the options that change a list price, out of an arm's parameters or a response's usage."""
    fields = {"service_tier": fields.get("serviceTier"), **fields}  # Gemini's spelling
    return {name: fields[name].lower() for name in PRICE_OPTIONS if type(fields.get(name)) is str}


def _find_unpriced_option(arm: Arm, charge: Callable[[Tokens], float]) -> str | None:
    """Return an option of the arm that may cost extra, and that the price list does not know."""
    for name, value in _price_options(arm.parameters).items():
        standard_call = TYPICAL_CALL._replace(options={name: "standard"})
        if value not in _NO_SURCHARGE and charge(TYPICAL_CALL) == charge(standard_call):
            return f'{name} = "{value}"'
    return None


def _find_list_price(arm: Arm) -> Callable[[Tokens], float] | None:
    """Look the arm up in the table that genai-prices bundles: first by its host, then by its provider."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError:
        return None

    def charge(lookup: dict[str, Any], tokens: Tokens) -> float:
        counts = {
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "cache_read_tokens": tokens.cache_read,
            "cache_write_tokens": tokens.cache_write,
            "cache_write_1h_tokens": tokens.cache_write_1h,
        }
        usage = Usage(**{name: count for name, count in counts.items() if count})
        options = {**_price_options(arm.parameters), **tokens.options}
        return float(calc_price(usage, arm.model or "", price_context=options, **lookup).total_price)

    lookups: list[dict[str, Any]] = []
    if arm.base_url:
        lookups.append({"provider_api_url": arm.base_url})
    lookups.append({"provider_id": "google" if arm.provider == "gemini" else arm.provider})
    for lookup in lookups:
        with suppress(LookupError):
            if charge(lookup, TYPICAL_CALL):
                return partial(charge, lookup)
    return None


def _missing_price_hint() -> str:
    from importlib.util import find_spec

    if find_spec("genai_prices"):
        return _PRICE_HINT
    return f"{_PRICE_HINT}\nor use list prices: pip install 'markscheme[prices]'"
