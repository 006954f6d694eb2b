"""Work out what a call has cost, and what a call is likely to cost."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError
from codegenie.gateway.notices import Notices
from codegenie.gateway.settings import Gateway
from codegenie.gateway.usage import (
    UNSEEN_TOKENS,
    estimated_input,
    estimated_usage,
    most_output,
    plain_usage,
    reported_usage,
    token_counts,
)
from codegenie.gateway.wire import Call, Json, as_object, as_text

if TYPE_CHECKING:  # genai_prices is slow to import, and most runs call no model
    from genai_prices import Usage

US_ONLY_FACTOR = Decimal("1.1")  # what Anthropic charges for inference_geo = "us", which the table lacks
MAX_STATED_USD = 10**6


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


@dataclass(frozen=True)
class Forecast:
    """What a request says about its cost: with the longest reply that it allows, and with a usual one."""

    at_most_usd: Decimal
    usual_usd: Decimal

    def likely_usd(self, dearest_usd: Decimal | None) -> Decimal:
        """Return what to set aside, given the dearest call of this model so far, if there was one."""
        if dearest_usd is None:
            return self.at_most_usd
        return max(self.usual_usd, dearest_usd)


class Prices:
    """The price of every model that a run may call. Creating it fails if one of the models has no price."""

    def __init__(self, settings: Gateway, models: Collection[str], notices: Notices) -> None:
        self._operator_prices = settings.prices
        self._upstream_url = settings.upstream
        self._notices = notices
        sample = plain_usage(1000, 1000)
        for model in models:
            if model not in self._operator_prices and not self._table_cost(model, sample, {}):
                raise CodegenieError(
                    f"The price of the model {model!r} is unknown, so its calls could not be metered.",
                    f"Give US dollars per million input and output tokens: --price {model}=0.15,0.60"
                    f" (or {model}=0,0 for a local model).",
                )

    def forecast(self, call: Call) -> Forecast:
        """Estimate the cost of a call that has not been sent."""
        if call.counts_only:
            return Forecast(Decimal(0), Decimal(0))
        input_tokens = estimated_input(call)
        longest = plain_usage(input_tokens, most_output(call))
        usual = plain_usage(input_tokens, most_output(call, ceiling=UNSEEN_TOKENS))
        return Forecast(self._cost(call, {}, longest), self._cost(call, {}, usual))

    def charge(self, call: Call, result: Json, *, said: str, ended: bool) -> Spent:
        """Return what a call cost. It is an estimate if the upstream's figures are missing or unfinished.

        `said` is the text that arrived, and `ended` says whether the model finished.
        """
        usage = reported_usage(call.api, result, self._upstream_url)
        estimated = False
        if usage is None or not ended:
            usage = estimated_usage(call, result, usage, said=said, ended=ended)
            estimated = True
        input_tokens, output_tokens = token_counts(usage)
        try:
            usd = self._cost(call, result, usage)
        except ValueError:  # the details contradict the totals, such as more cached tokens than tokens
            usd = self._cost(call, result, plain_usage(input_tokens, output_tokens))
            estimated = True
        return Spent(input_tokens, output_tokens, usd, estimated)

    def _cost(self, call: Call, result: Json, usage: "Usage") -> Decimal:
        if call.model in self._operator_prices:
            return self._operator_cost(call.model, usage)
        # What the reply says about the terms overrides what the request asked for.
        terms = call.body | result | as_object(result.get("usage"))
        context = {name: as_text(terms[name]) for name in ("service_tier", "speed") if terms.get(name)}
        usd = self._table_cost(call.model, usage, context)
        if terms.get("inference_geo") == "us":
            usd *= US_ONLY_FACTOR
        return max(usd, _stated_cost(result))

    def _operator_cost(self, model: str, usage: "Usage") -> Decimal:
        """Return the cost at the operator's prices. A cache price that is not given is the input's price."""
        per_input, per_output, *cache_prices = (Decimal(str(usd)) for usd in self._operator_prices[model])
        per_read, per_written, *_ = [*cache_prices, per_input, per_input]
        input_tokens, output_tokens = token_counts(usage)
        read = int(usage.cache_read_tokens)
        written = int(usage.cache_write_tokens)
        uncached = input_tokens - read - written
        if uncached < 0:
            raise ValueError("there are more cached tokens than tokens")
        if read and per_input and not cache_prices:
            self._notices.warn_once(
                "cost.cache_price",
                f"Cached tokens of {model} are charged at the full price."
                f" Give theirs with --price {model}=IN,OUT,CACHE_READ,CACHE_WRITE.",
            )
        input_millionths = uncached * per_input + read * per_read + written * per_written
        return (input_millionths + output_tokens * per_output) / 10**6

    def _table_cost(self, model: str, usage: "Usage", context: dict[str, str]) -> Decimal:
        """Return the cost at the upstream if the table knows it, else at the model's maker, else 0."""
        from genai_prices import calc_price

        for url in (self._upstream_url, None):
            with suppress(LookupError):
                return calc_price(usage, model, provider_api_url=url, price_context=context).total_price
        return Decimal(0)


def _stated_cost(result: Json) -> Decimal:
    """Return the cost that a router such as OpenRouter states. It may have chosen a dearer provider."""
    usd = as_object(result.get("usage")).get("cost")
    if isinstance(usd, int | float) and 0 < usd < MAX_STATED_USD:
        return Decimal(str(usd))
    return Decimal(0)
