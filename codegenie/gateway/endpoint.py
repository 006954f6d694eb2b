"""The host's end of one container's model calls: vet each request, get its reply, and log both.

`Replay` takes the replies from a cassette. `Live`, in live.py, gets them from the upstream.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator

from codegenie.core.errors import CodegenieError
from codegenie.core.score import shorten
from codegenie.gateway.access import Access
from codegenie.gateway.cassettes import RECORD_AGAIN, Cassette
from codegenie.gateway.conversation import Conversation, Turn
from codegenie.gateway.meter import Spent
from codegenie.gateway.policy import vet
from codegenie.gateway.routes import asks_for_models, describe_models
from codegenie.gateway.settings import Role
from codegenie.gateway.streams import EVENT_END, assemble, event_data
from codegenie.gateway.turns import received_turns, sent_turns
from codegenie.gateway.wire import Call, Json, Refused, Reply, as_object, as_text, error_reply
from codegenie.sandbox.relay import Head, Request

# A reply on its way to a container: its head, and then the pieces of its body.
Parts = Generator[Head | bytes, None, None]


class Endpoint(ABC):
    """Serves one container. `spent` and `conversation` grow with each call."""

    timed_out = False  # true only in the replay of an attempt that ran out of time

    def __init__(self, access: Access, role: Role) -> None:
        self.spent = Spent()
        self.reported_tokens = 0  # those of `spent` that are no estimate
        self.conversation = Conversation()
        self._models = access.models[role]
        self._also_allowed = access.settings.allowed_parameters
        self._notices = access.notices
        self._lock = threading.Lock()
        self._time_lost_s = 0.0  # how far a busy machine has moved the container's deadline

    def handle(self, request: Request) -> Parts:
        """Answer one request, whatever it holds. This method is the relay's `Handler`.

        It raises only ConnectionError, which tells the relay that the reply broke off.
        """
        call = None
        self._time_lost_s = max(self._time_lost_s, request.time_lost_s)
        try:
            if asks_for_models(request):
                yield from parts_of(describe_models(request, self._models))
                return
            call = vet(request, self._models, self._also_allowed)
            for part in self._answer(call):
                if isinstance(part, Head) or not _is_unasked_usage(call, part):
                    yield part
        except Refused as refusal:
            if call is None:
                reason = shorten(str(refusal))
                self._notices.warn_once(
                    "gateway.refused", f"The gateway refused a call: {reason}.", about=reason
                )
            reply = error_reply(refusal.status, "invalid_request_error", str(refusal))
            self._log(call, reply, assemble("chat", reply), Spent())
            yield from parts_of(reply)

    @abstractmethod
    def conclude(self, *, timed_out: bool) -> None:
        """Finish once the container is gone. Raises if its work cannot stand as a result."""

    @abstractmethod
    def _answer(self, call: Call) -> Parts:
        """Yield the reply to a vetted call. It may raise Refused, but only before its first part."""

    def _log(self, call: Call | None, reply: Reply, result: Json, spent: Spent) -> None:
        """Count and log one exchange. `call` is None when the policy refused the request."""
        facts: Json = {
            "api": None,
            "model": None,
            "status": reply.status,
            "input_tokens": spent.input_tokens,
            "output_tokens": spent.output_tokens,
            "cost_usd": float(spent.usd),
            "estimated": spent.estimated,
        }
        sent: list[Turn] = []
        received: list[Turn] = []
        if call is not None:
            facts.update(api=call.api, model=call.model)
        if call is not None and not call.counts_only:  # what is only counted was never said to a model
            sent = sent_turns(call)
            received = received_turns(call.api, result)
        if not reply.ok or result.get("error"):
            received.append(Turn("gateway", f"HTTP {reply.status}: {_error_message(reply, result)}"))
        elif not reply.whole:
            received.append(Turn("gateway", "The reply broke off."))
        with self._lock:
            self.spent += spent
            if not spent.estimated:
                self.reported_tokens += spent.input_tokens + spent.output_tokens
            self.conversation.add(facts, sent, received)


class Replay(Endpoint):
    """Answers from a cassette alone. It has no upstream to fall back on."""

    def __init__(self, access: Access, role: Role, cassette: Cassette) -> None:
        super().__init__(access, role)
        self._path = cassette.path
        self._player = cassette.load()
        self._calls = 0
        self._first_miss: str | None = None
        self.timed_out = self._player.timed_out

    def conclude(self, *, timed_out: bool) -> None:
        """Raise if a call found no reply. A recording that timed out is expected to run out of replies."""
        if self._first_miss is not None and not self.timed_out:
            # An attempt's reason is one short line, which the difference alone may fill.
            self._notices.warn_once("gateway.miss", f"{self._path} lacks a reply. {RECORD_AGAIN}")
            raise CodegenieError(f"{self._first_miss}. The cassette is {self._path}")

    def _answer(self, call: Call) -> Parts:
        take = self._player.take(call)
        with self._lock:
            self._calls += 1
            if take is None and self._first_miss is None:
                self._first_miss = f"Cassette miss at call {self._calls}: {self._player.explain_miss(call)}"
        if take is None:
            raise Refused(404, "cassette miss: no reply to this request was recorded")
        reply = take.reply()
        self._log(call, reply, assemble(call.api, reply), Spent(take.input_tokens, take.output_tokens))
        yield from parts_of(reply)


def parts_of(reply: Reply) -> Parts:
    """Yield a reply that is already at hand, in the parts that it would have arrived in."""
    yield Head(reply.status, reply.headers)
    start = 0
    if reply.streamed:
        for separator in EVENT_END.finditer(reply.body):
            yield bytes(reply.body[start : separator.end()])
            start = separator.end()
    yield bytes(reply.body[start:])
    if not reply.whole:
        raise ConnectionError


def _error_message(reply: Reply, result: Json) -> str:
    message = as_text(as_object(result.get("error")).get("message"))
    if message:
        return message
    return reply.body[:1000].decode(errors="replace")


def _is_unasked_usage(call: Call, part: bytes) -> bool:
    """Whether a part is the usage event that the gateway asked for, and the client did not.

    Such a client may trip over the event's empty `choices`.
    """
    client_asked = as_object(call.body.get("stream_options")).get("include_usage")
    if call.api != "chat" or client_asked:
        return False
    event = event_data(part)
    return bool(event.get("usage")) and not event.get("choices")
