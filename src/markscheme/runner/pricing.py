"""What an arm's calls cost, and whether it may start at all."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from markscheme.runner.faults import arm_fault
from markscheme.runner.providers.base import ProviderRequest, most_input_tokens
from markscheme.suite.config import HTTP_PROVIDERS, Arm, Price
from markscheme.suite.loaded import LoadedSuite

_MILLION = 1_000_000
_MAX_TOKENS = 10**12
_PRICE_HINT = "add price = { input = 0.15, output = 0.60 }, in dollars per million tokens; 0 is fine for a local model"


class Tokens(NamedTuple):
    input: int
    """With the cached and written ones."""
    output: int
    cached: int = 0
    written: int = 0


class Pricing(NamedTuple):
    arm: Arm
    charge: Callable[[Tokens], float] = lambda _: 0.0

    @property
    def is_free(self) -> bool:
        return not self.charge(Tokens(1000, 1000))

    def worst_case(self, question: ProviderRequest) -> float:
        most, output = most_input_tokens(self.arm, question), self.arm.token_limit or 0
        return max(self.charge(Tokens(most, output, *split)) for split in ((0, 0), (most, 0), (0, most)))

    def cost(self, usage: Any) -> float | None:
        """None when the usage does not say."""
        if self.is_free:
            return 0.0
        if not isinstance(usage, Mapping):
            return None
        counts = [usage.get("input_tokens"), usage.get("output_tokens")]
        counts += (usage.get(name, 0) for name in ("cached_tokens", "cache_write_tokens"))
        sound = [count for count in counts if type(count) is int and 0 <= count < _MAX_TOKENS]
        if len(sound) < len(counts) or not any(sound):
            return None
        input, output, cached, written = sound
        return self.charge(Tokens(max(input, cached + written), output, cached, written))


def cap_of(suite: LoadedSuite) -> float | None:
    return suite.config.budget.cap if suite.config else None


def pricing_of(suite: LoadedSuite, name: str) -> Pricing:
    """Raises MarkschemeError unless the arm's spend can be held under a cap."""
    arm = suite.arms[name]
    is_http = arm.provider in HTTP_PROVIDERS
    charge = partial(_at_price, arm.price) if arm.price else _listed_price(arm) if is_http else None
    if is_http and charge is None:
        raise arm_fault(suite, name, f"has no known price for {arm.model!r}", _PRICE_HINT + _about_the_extra())
    pricing = Pricing(arm, charge) if charge else Pricing(arm)
    if arm.provider == "anthropic" and not arm.max_tokens:
        raise arm_fault(suite, name, "has no `max_tokens`, which Anthropic requires", "add max_tokens = 400")
    if not (pricing.is_free or arm.token_limit):
        hint = "add max_tokens = 400, or `max_completion_tokens` for OpenAI's reasoning models"
        raise arm_fault(suite, name, "has a price and no `max_tokens`, so a call's cost has no bound", hint)
    if cap_of(suite) is None and (is_http or not (pricing.is_free or arm.provider == "mock")):
        hint = "add these two lines, with the most that this suite may ever spend, in dollars:\n[budget]\ncap = 5.00"
        raise arm_fault(suite, name, "does not start without a budget cap", hint)
    return pricing


def _at_price(price: Price, tokens: Tokens) -> float:
    cached = price.input if price.cached_input is None else price.cached_input
    written = price.input if price.cache_write is None else price.cache_write
    plain = tokens.input - tokens.cached - tokens.written
    total = plain * price.input + tokens.cached * cached + tokens.written * written + tokens.output * price.output
    return total / _MILLION


def _listed_price(arm: Arm) -> Callable[[Tokens], float] | None:
    """From the table that genai-prices bundles: the host's price if it knows the host, or else the provider's."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError:
        return None

    def charge(seller: dict[str, Any], tokens: Tokens) -> float:
        names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
        usage = Usage(**{name: count for name, count in zip(names, tokens, strict=True) if count})
        return float(calc_price(usage, arm.model or "", **seller).total_price)

    hosts: list[dict[str, Any]] = [{"provider_api_url": arm.base_url}] if arm.base_url else []
    for seller in (*hosts, {"provider_id": "google" if arm.provider == "gemini" else arm.provider}):
        with suppress(LookupError):
            if charge(seller, Tokens(1000, 1000)):
                return partial(charge, seller)
    return None


def _about_the_extra() -> str:
    from importlib.util import find_spec

    return "" if find_spec("genai_prices") else "\nor use list prices: pip install 'markscheme[prices]'"
