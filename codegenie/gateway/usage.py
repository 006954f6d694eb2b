"""Count a call's tokens: from the upstream's own figures, or else by an estimate."""

import json
import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from codegenie.gateway.wire import Api, Call, Json, as_object, objects_in

if TYPE_CHECKING:  # genai_prices is slow to import, and most runs call no model
    from collections.abc import Callable

    from genai_prices import Usage

    Extractor = Callable[[Json], tuple[str | None, Usage]]

BYTES_PER_TOKEN = 3  # English and code take about 4, so an estimate errs on the high side
UNSEEN_TOKENS = 4096  # charged for a reply that never came, when the request set no limit
MAX_UNSEEN_TOKENS = 128_000
MAX_CHOICES = 128
MAX_PLAUSIBLE_TOKENS = 2**40

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# What genai_prices calls each API at a provider that imitates it, and at the provider that defined it.
_FLAVORS: dict[Api, str] = {"chat": "chat", "responses": "responses", "messages": "anthropic"}
_ORIGINALS: dict[Api, tuple[str, str]] = {
    "chat": ("openai", "chat"),
    "responses": ("openai", "responses"),
    "messages": ("anthropic", "default"),
}


def reported_usage(api: Api, result: Json, upstream_url: str | None) -> "Usage | None":
    """Return the upstream's own figures, or None if they are missing or implausible."""
    totals = as_object(result.get("usage"))
    # When Anthropic compacts a context, the totals leave that step out, and `iterations` has every step.
    steps = objects_in(totals.get("iterations")) or [totals]
    for extract in _extractors(api, upstream_url):
        with suppress(ValueError, TypeError):
            usages = [extract({"model": "", "usage": step})[1] for step in steps]
            usage = _raised_to_total(sum(usages[1:], start=usages[0]), totals.get("total_tokens"))
            if 0 < sum(token_counts(usage)) < MAX_PLAUSIBLE_TOKENS:
                return usage
    return None


def _extractors(api: Api, upstream_url: str | None) -> "Iterator[Extractor]":
    """Yield the readers of usage figures: the upstream's own if it has one, then that of the API's maker."""
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    with suppress(LookupError):
        upstream = snapshot.find_provider(None, None, upstream_url)
        yield partial(upstream.extract_usage, api_flavor=_FLAVORS[api])
    maker, flavor = _ORIGINALS[api]
    yield partial(snapshot.find_provider(None, maker, None).extract_usage, api_flavor=flavor)


def _raised_to_total(usage: "Usage", stated_total: object) -> "Usage":
    """Count as output whatever the stated total has beyond its parts.

    Some models leave their reasoning out of the output figure, and a proxy hides whose model it is.
    """
    if not isinstance(stated_total, int):
        return usage
    uncounted = stated_total - sum(token_counts(usage))
    if uncounted <= 0:
        return usage
    return usage + plain_usage(0, uncounted)


def estimated_usage(call: Call, result: Json, so_far: "Usage | None", *, said: str, ended: bool) -> "Usage":
    """Estimate the usage of a call, starting from any figures that arrived before its reply broke off."""
    if so_far is None:
        input_tokens = estimated_input(call)
        reported_output = 0
    else:
        input_tokens, reported_output = token_counts(so_far)
    reply_was_seen = said or ended or result.get("error")
    if reply_was_seen:
        return plain_usage(input_tokens, max(reported_output, _estimated_tokens(said)))
    return plain_usage(input_tokens, max(reported_output, most_output(call)))


def estimated_input(call: Call) -> int:
    """Estimate the tokens of a request."""
    return _estimated_tokens(json.dumps(call.body))


def most_output(call: Call, ceiling: int = MAX_UNSEEN_TOKENS) -> int:
    """Return the most tokens that the model may write, counting at most `ceiling` for each choice."""
    token_limit = max(_positive_numbers(call.body, _TOKEN_LIMITS), default=UNSEEN_TOKENS)
    choices = max(_positive_numbers(call.body, ["n"]), default=1)
    return min(token_limit, ceiling) * min(choices, MAX_CHOICES)


def _estimated_tokens(text: str) -> int:
    size = len(text.encode(errors="replace"))
    return math.ceil(size / BYTES_PER_TOKEN)


def _positive_numbers(body: Json, names: Collection[str]) -> list[int]:
    values = [body.get(name) for name in names]
    return [value for value in values if isinstance(value, int) and value > 0]


def plain_usage(input_tokens: int, output_tokens: int) -> "Usage":
    """Return a usage that has no cached or other special tokens."""
    from genai_prices import Usage

    return Usage(input_tokens=input_tokens, output_tokens=output_tokens)


def token_counts(usage: "Usage") -> tuple[int, int]:
    """Return the input and the output tokens of a usage."""
    return int(usage.input_tokens), int(usage.output_tokens)
