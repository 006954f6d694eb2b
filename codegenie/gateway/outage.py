"""Reading an exchange for a fault of the upstream's.

A container can earn a 429 by flooding, a 404 by choosing another API, and on some servers a 500 by
sending nonsense. So only some faults are certain to be the upstream's, and blame.py settles the others.
"""

from dataclasses import dataclass

from codegenie.gateway.streams import ran_to_its_end
from codegenie.gateway.upstream import Exchange
from codegenie.gateway.wire import OWN_ERROR_PREFIX, Call, Json, Reply, as_object, as_text

MAX_RETRY_AFTER_S = 60.0
_DOWN = (502, 503, 529)
_MAYBE_DOWN = (401, 402, 403, 404, 405, 407, 408, 429)
_OFTEN_PASSING = (408, 429, 500, 504, *_DOWN)


@dataclass(frozen=True)
class Fault:
    """A call that the upstream did not serve."""

    call: Call
    description: str
    certain: bool  # the request cannot be its cause
    may_pass: bool = False  # the same request may well be served in a moment
    status: int = 0
    retry_after_s: float = 0.0
    silent_s: float | None = None  # if the host gave up: how long it had heard nothing by then


def fault_in(exchange: Exchange, result: Json) -> Fault | None:
    """Return an exchange's fault, or None if the upstream served the call or rejected it as a bad request."""
    call, reply = exchange.call, exchange.reply
    if exchange.abandoned:
        return Fault(call, exchange.trouble, certain=False, silent_s=exchange.silent_s)
    if exchange.trouble:
        return Fault(call, exchange.trouble, certain=reply.ok or not exchange.reached, may_pass=True)
    if reply.ok:
        return _fault_in_accepted_call(call, reply, result)
    return _fault_in_rejected_call(call, reply, result)


def _fault_in_accepted_call(call: Call, reply: Reply, result: Json) -> Fault | None:
    if result.get("error"):
        overloaded = as_object(result["error"]).get("type") == "overloaded_error"
        description = f"an error in its reply: {_error_message(result)}"
        return Fault(call, description, certain=overloaded, may_pass=overloaded)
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
    return Fault(
        call,
        description,
        certain=reply.status in _DOWN,
        may_pass=reply.status in _OFTEN_PASSING,
        status=reply.status,
        retry_after_s=_retry_after_s(reply),
    )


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
