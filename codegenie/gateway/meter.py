"""Work out what calls cost from the upstream's own figures, and hold a run's total to its cap."""

import json
import math
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.gateway.settings import Gateway
from codegenie.gateway.wire import Api, Call, Json, as_object, as_text, objects_in

if TYPE_CHECKING:  # genai_prices is slow to import, and most runs call no model
    from genai_prices import Usage

WARN_AT = Decimal("0.8")
BYTES_PER_TOKEN = 3  # English and code take about 4, so an estimate errs on the high side
UNSEEN_TOKENS = 4096  # charged for a reply that never came, when the request set no limit
MAX_UNSEEN_TOKENS = 128_000
MAX_CHOICES = 128

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# The provider and the API flavour under which genai_prices reads each API's usage figures.
_EXTRACTORS: dict[Api, tuple[str, str]] = {
    "chat": ("openai", "chat"),
    "responses": ("openai", "responses"),
    "messages": ("anthropic", "default"),
}


@dataclass(frozen=True)
class Spent:
    """Tokens and US dollars. Dollars are decimal, so that spending exactly the cap does not pass it."""

    input_tokens: int = 0
    output_tokens: int = 0
    usd: Decimal = Decimal(0)
    estimated: bool = False

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.usd + other.usd,
            self.estimated or other.estimated,
        )


class Prices:
    """The price of every model that a run may call. Creating it fails if one of the models has no price."""

    def __init__(self, settings: Gateway, models: Collection[str]) -> None:
        self._operator_prices = settings.prices
        self._upstream_url = settings.upstream
        for model in models:
            if model not in self._operator_prices and not self._table_cost(model, _usage(1000, 1000), {}):
                raise CodegenieError(
                    f"The price of the model {model!r} is unknown, so its calls could not be metered.",
                    f"Give US dollars per million input and output tokens: --price {model}=0.15,0.60"
                    f" (or {model}=0,0 for a local model).",
                )

    def charge(self, call: Call, result: Json, *, said: str, ended: bool) -> Spent:
        """Return what a call cost. It is an estimate if the upstream's figures are missing or unfinished.

        `said` is the text that arrived, and `ended` says whether the model finished.
        """
        usage = _reported_usage(call.api, result)
        estimated = False
        if usage is None or not ended:
            usage = _estimated_usage(call, result, usage, said=said, ended=ended)
            estimated = True
        input_tokens, output_tokens = _token_counts(usage)

        if call.model in self._operator_prices:
            input_price, output_price = self._operator_prices[call.model]
            millionths = input_tokens * Decimal(str(input_price)) + output_tokens * Decimal(str(output_price))
            return Spent(input_tokens, output_tokens, millionths / 10**6, estimated)

        context = _price_context(call, result)
        try:
            usd = self._table_cost(call.model, usage, context)
        except ValueError:  # the details contradict the totals, such as more cached tokens than tokens
            usd = self._table_cost(call.model, _usage(input_tokens, output_tokens), context)
            estimated = True
        return Spent(input_tokens, output_tokens, usd, estimated)

    def _table_cost(self, model: str, usage: "Usage", context: dict[str, str]) -> Decimal:
        """Return the cost at the upstream if the table knows it, else at the model's maker, else 0."""
        from genai_prices import calc_price

        for url in (self._upstream_url, None):
            with suppress(LookupError):
                return calc_price(usage, model, provider_api_url=url, price_context=context).total_price
        return Decimal(0)


class Budget:
    """A run's spending. It warns once at 80% of the cap, and calls `passed` when strictly above the cap."""

    def __init__(self, cap_usd: float, passed: Callable[[str], None]) -> None:
        self._cap = Decimal(str(cap_usd))
        self._passed = passed
        self._spent = Decimal(0)
        self._warned = False
        self._lock = threading.Lock()

    def add(self, usd: Decimal) -> None:
        """Count the cost of one call."""
        with self._lock:
            self._spent += usd
            near_the_cap = self._spent >= self._cap * WARN_AT
            if usd and near_the_cap and not self._warned:
                self._warned = True
                message = f"Model calls have cost ${self._spent:.4f}: 80% or more of the ${self._cap:f} cap."
                warn("cost.warning", message, spent_usd=float(self._spent), cap_usd=float(self._cap))
            if self._spent > self._cap:
                self._passed(f"the cost cap of ${self._cap:f} was passed")


def _price_context(call: Call, result: Json) -> dict[str, str]:
    """Return the terms that change a price. What the reply says overrides what the request asked for."""
    terms = call.body | result | as_object(result.get("usage"))
    return {name: as_text(terms[name]) for name in ("service_tier", "speed") if terms.get(name)}


def _reported_usage(api: Api, result: Json) -> "Usage | None":
    """Return the upstream's own figures, or None if they are missing or implausible."""
    from genai_prices.data_snapshot import get_snapshot

    provider_id, flavor = _EXTRACTORS[api]
    provider = get_snapshot().find_provider(None, provider_id, None)
    totals = as_object(result.get("usage"))
    # When Anthropic compacts a context, the totals leave that step out, and `iterations` has every step.
    steps = objects_in(totals.get("iterations")) or [totals]
    try:
        usages = []
        for step in steps:
            _, step_usage = provider.extract_usage({"model": "", "usage": step}, api_flavor=flavor)
            usages.append(step_usage)
        usage = sum(usages[1:], start=usages[0])
        tokens = sum(_token_counts(usage))
    except (ValueError, TypeError):
        return None
    if not 0 < tokens < 2**40:
        return None
    return usage


def _estimated_usage(call: Call, result: Json, partial: "Usage | None", *, said: str, ended: bool) -> "Usage":
    """Estimate the usage of a call, starting from any figures that arrived before its reply broke off."""
    if partial is None:
        input_tokens = _estimated_tokens(json.dumps(call.body))
        reported_output = 0
    else:
        input_tokens, reported_output = _token_counts(partial)
    reply_was_seen = said or ended or result.get("error")
    if reply_was_seen:
        return _usage(input_tokens, max(reported_output, _estimated_tokens(said)))
    return _usage(input_tokens, max(reported_output, _most_unseen_tokens(call.body)))


def _estimated_tokens(text: str) -> int:
    size = len(text.encode(errors="replace"))
    return math.ceil(size / BYTES_PER_TOKEN)


def _most_unseen_tokens(body: Json) -> int:
    """Return the most that the model may have written in a reply that never arrived."""
    token_limit = max(_positive_numbers(body, _TOKEN_LIMITS), default=UNSEEN_TOKENS)
    choices = max(_positive_numbers(body, ["n"]), default=1)
    return min(token_limit, MAX_UNSEEN_TOKENS) * min(choices, MAX_CHOICES)


def _positive_numbers(body: Json, names: Collection[str]) -> list[int]:
    values = [body.get(name) for name in names]
    return [value for value in values if isinstance(value, int) and value > 0]


def _usage(input_tokens: int, output_tokens: int) -> "Usage":
    from genai_prices import Usage

    return Usage(input_tokens=input_tokens, output_tokens=output_tokens)


def _token_counts(usage: "Usage") -> tuple[int, int]:
    return int(usage.input_tokens), int(usage.output_tokens)
