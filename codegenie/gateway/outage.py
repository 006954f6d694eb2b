"""Tell an upstream's outage, which is an error of the run, from a failure that a container provoked.

A container can earn a 429 by flooding, a 404 by choosing another API, and on some servers a 500 by
sending nonsense. So unless no request could have caused a fault, the host sends a probe of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codegenie.gateway.streams import ran_to_its_end
from codegenie.gateway.upstream import Exchange
from codegenie.gateway.wire import OWN_ERROR_PREFIX, PATHS, Call, Json, Reply, as_object, as_text

MAX_RETRY_AFTER_S = 60.0
MAX_MODELS_PROBED = 4
_DOWN = (502, 503, 529)
_MAYBE_DOWN = (401, 402, 403, 404, 405, 407, 408, 429)


@dataclass(frozen=True)
class Fault:
    """A call that the upstream did not serve. The fault is `certain` if the request cannot be its cause."""

    call: Call
    description: str
    certain: bool
    retry_after_s: float = 0.0


def fault_in(exchange: Exchange, result: Json) -> Fault | None:
    """Return an exchange's fault, or None if the upstream served the call or rejected it as a bad request."""
    call, reply = exchange.call, exchange.reply
    if exchange.trouble:
        broke_off = reply.ok and not exchange.abandoned
        return Fault(call, exchange.trouble, certain=broke_off or not exchange.reached)
    if reply.ok:
        return _fault_in_accepted_call(call, reply, result)
    return _fault_in_rejected_call(call, reply, result)


def _fault_in_accepted_call(call: Call, reply: Reply, result: Json) -> Fault | None:
    if result.get("error"):
        overloaded = as_object(result["error"]).get("type") == "overloaded_error"
        return Fault(call, f"an error in its reply: {_error_message(result)}", certain=overloaded)
    if not ran_to_its_end(call.api, reply, result):
        return Fault(call, "a reply that is cut short or is not JSON", certain=reply.streamed)
    return None


def _fault_in_rejected_call(call: Call, reply: Reply, result: Json) -> Fault | None:
    message = _error_message(result)
    bad_request = 400 <= reply.status < 500 and reply.status not in _MAYBE_DOWN
    unpaid = "credit balance" in message  # Anthropic reports an empty account as a bad request
    cannot_count = call.counts_only and reply.status in (404, 405, 501)  # many servers lack that path
    if cannot_count or (bad_request and not unpaid):
        return None
    description = f"HTTP {reply.status}: {message.removeprefix(OWN_ERROR_PREFIX)}".removesuffix(": ")
    return Fault(call, description, certain=reply.status in _DOWN, retry_after_s=_retry_after_s(reply))


def _error_message(result: Json) -> str:
    error = result.get("error")
    if isinstance(error, dict):
        return as_text(error.get("message"))
    return as_text(error)


def _retry_after_s(reply: Reply) -> float:
    try:
        seconds = float(reply.headers.get("retry-after", 0))
    except ValueError:  # the header may also hold a date, which model APIs do not send
        return 0.0
    return min(MAX_RETRY_AFTER_S, max(0.0, seconds))


def probes(failed: Call, models: Sequence[str]) -> Iterator[Call]:
    """Yield the smallest calls that the container could have made. The failed model and API come first."""
    hello = [{"role": "user", "content": "Say OK."}]
    bodies = {
        "chat": {"messages": hello, "max_completion_tokens": 16},
        "responses": {"input": hello, "max_output_tokens": 16},
        "messages": {"messages": hello, "max_tokens": 16},
    }
    distinct_models = list(dict.fromkeys([failed.model, *models]))
    distinct_apis = list(dict.fromkeys([failed.api, *PATHS]))
    for model in distinct_models[:MAX_MODELS_PROBED]:
        for api in distinct_apis:
            yield Call(api, {"model": model, **bodies[api]})
