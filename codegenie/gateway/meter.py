"""What calls cost, from the upstream's own figures, and the cap on a run's total."""

import json
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.gateway.settings import Gateway
from codegenie.gateway.wire import Api, Call, Json, mapping, mappings, string

if TYPE_CHECKING:
    from genai_prices import Usage

WARN_AT = Decimal("0.8")
BYTES_PER_TOKEN = 3  # English and code take about 4, so an estimate errs on the high side
UNSEEN_TOKENS = 4096  # charged for a reply that never came, when the request set no limit
MOST_TOKENS = 128_000

_EXTRACTORS: dict[Api, tuple[str, str]] = {
    "chat": ("openai", "chat"),
    "responses": ("openai", "responses"),
    "messages": ("anthropic", "default"),
}


@dataclass(frozen=True)
class Spent:
    """Tokens and dollars. Decimal, so that spending exactly the cap does not pass it."""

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
    """The price of every model that a run may call. One with no price stops the run here."""

    def __init__(self, settings: Gateway, models: Collection[str]) -> None:
        self._own, self._url = settings.prices, settings.upstream
        for model in models:
            if model not in self._own and not self._listed(model, _usage(1000, 1000), {}):
                raise CodegenieError(
                    f"The price of the model {model!r} is unknown, so its calls could not be metered.",
                    f"Give US dollars per million input and output tokens: --price {model}=0.15,0.60"
                    f" (or {model}=0,0 for a local model).",
                )

    def charge(self, call: Call, result: Json, *, said: str, ended: bool) -> Spent:
        """What a call cost. Where the upstream's figures are missing or unfinished, an estimate."""
        usage = _reported(call.api, result)
        estimated = usage is None or not ended
        if usage is None or not ended:
            sent, received = _counts(usage) if usage else (_tokens(json.dumps(call.body)), 0)
            heard = said or ended or result.get("error")
            usage = _usage(sent, max(received, _tokens(said) if heard else _unseen(call.body)))
        sent, received = _counts(usage)
        if call.model in self._own:
            per_input, per_output = (Decimal(str(price)) for price in self._own[call.model])
            return Spent(sent, received, (sent * per_input + received * per_output) / 10**6, estimated)
        terms = call.body | result | mapping(result.get("usage"))
        context = {key: string(terms[key]) for key in ("service_tier", "speed") if terms.get(key)}
        try:
            return Spent(sent, received, self._listed(call.model, usage, context), estimated)
        except ValueError:  # the details contradict the totals, such as more cached tokens than tokens
            return Spent(sent, received, self._listed(call.model, _usage(sent, received), context), True)

    def _listed(self, model: str, usage: "Usage", context: dict[str, str]) -> Decimal:
        """The price at the upstream, if the table knows that host, else at the model's maker."""
        from genai_prices import calc_price

        for url in (self._url, None):
            with suppress(LookupError):
                return calc_price(usage, model, provider_api_url=url, price_context=context).total_price
        return Decimal(0)


class Budget:
    """A run's spending. Warns once at 80% of the cap, and calls `passed` when it is strictly above."""

    def __init__(self, cap_usd: float, passed: Callable[[str], None]) -> None:
        self._cap, self._passed = Decimal(str(cap_usd)), passed
        self._spent = Decimal(0)
        self._warned = False
        self._lock = threading.Lock()

    def add(self, usd: Decimal) -> None:
        """Count one call."""
        with self._lock:
            self._spent += usd
            if usd and self._spent >= self._cap * WARN_AT and not self._warned:
                self._warned = True
                message = f"Model calls have cost ${self._spent:.4f}: 80% or more of the ${self._cap:f} cap."
                warn("cost.warning", message, spent_usd=float(self._spent), cap_usd=float(self._cap))
            if self._spent > self._cap:
                self._passed(f"the cost cap of ${self._cap:f} was passed")


def _reported(api: Api, result: Json) -> "Usage | None":
    from genai_prices.data_snapshot import get_snapshot

    provider, flavor = _EXTRACTORS[api]
    extract = get_snapshot().find_provider(None, provider, None).extract_usage
    total = mapping(result.get("usage"))
    try:
        # When Anthropic compacts a context, the totals leave that step out, and `iterations` has them all.
        first, *rest = (
            extract({"model": "", "usage": part}, api_flavor=flavor)[1]
            for part in mappings(total.get("iterations")) or [total]
        )
        usage = sum(rest, first)
        return usage if 0 < sum(_counts(usage)) < 2**40 else None
    except (ValueError, TypeError):
        return None


def _usage(sent: int, received: int) -> "Usage":
    from genai_prices import Usage

    return Usage(input_tokens=sent, output_tokens=received)


def _counts(usage: "Usage") -> tuple[int, int]:
    return int(usage.input_tokens), int(usage.output_tokens)


def _tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def _unseen(body: Json) -> int:
    """The most that the model may have written in a reply that we never saw."""

    def count(default: int, most: int, *names: str) -> int:
        given = [body[name] for name in names if isinstance(body.get(name), int) and body[name] > 0]
        return min(max(given, default=default), most)

    limits = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return count(UNSEEN_TOKENS, MOST_TOKENS, *limits) * count(1, 128, "n")
