"""What one container's requests meet on the host: the policy, then a source of replies, then the log."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

from codegenie.core.errors import CodegenieError
from codegenie.gateway.cassettes import RECORD_AGAIN, Cassette
from codegenie.gateway.conversation import Conversation, Turn
from codegenie.gateway.meter import Spent
from codegenie.gateway.policy import Refused, vet
from codegenie.gateway.turns import received_turns, sent_turns
from codegenie.gateway.wire import (
    EVENT_END,
    Call,
    Json,
    Reply,
    assemble,
    error_reply,
    event_data,
    mapping,
    string,
)
from codegenie.sandbox.relay import Head, Request

Parts = Generator[Head | bytes, None, None]


class Endpoint(ABC):
    """`handle` is the relay's Handler. Whatever a request holds, it gets a reply and raises nothing more."""

    timed_out = False  # the run that is being replayed ran out of time

    def __init__(self, models: Sequence[str]) -> None:
        self.spent = Spent()
        self.conversation = Conversation()
        self._models = models
        self._lock = threading.Lock()

    def handle(self, request: Request) -> Parts:
        """Answer one request."""
        call = None
        try:
            call = vet(request, self._models)
            for part in self._answer(call):
                if isinstance(part, Head) or not _is_unasked_usage(call, part):
                    yield part
        except Refused as refusal:
            reply = error_reply(refusal.status, "invalid_request_error", str(refusal))
            self._log(call, reply, assemble("chat", reply), Spent())
            yield from parts_of(reply)

    @abstractmethod
    def conclude(self, *, timed_out: bool) -> None:
        """Once the container is gone: raise if what it did cannot stand as a result."""

    @abstractmethod
    def _answer(self, call: Call) -> Parts:
        """The reply to a vetted call. May raise Refused before its first part."""

    def _log(self, call: Call | None, reply: Reply, result: Json, spent: Spent) -> None:
        received = received_turns(call.api, result) if call else []
        if not reply.ok or result.get("error"):
            message = string(mapping(result.get("error")).get("message"))
            text = message or reply.body[:1000].decode(errors="replace")
            received.append(Turn("gateway", f"HTTP {reply.status}: {text}"))
        elif not reply.whole:
            received.append(Turn("gateway", "The reply broke off."))
        facts = {
            "api": call and call.api,
            "model": call and call.model,
            "status": reply.status,
            "input_tokens": spent.input_tokens,
            "output_tokens": spent.output_tokens,
            "cost_usd": float(spent.usd),
            "estimated": spent.estimated,
        }
        with self._lock:
            self.spent += spent
            self.conversation.add(facts, sent_turns(call) if call else [], received)


class Replay(Endpoint):
    """Answers from a cassette. It has no upstream to fall back on."""

    def __init__(self, models: Sequence[str], cassette: Cassette) -> None:
        super().__init__(models)
        self._path, self._player = cassette.path, cassette.load()
        self.timed_out = self._player.timed_out
        self._calls, self._first_miss = 0, 0

    def conclude(self, *, timed_out: bool) -> None:
        if self._first_miss and not self.timed_out:
            raise CodegenieError(
                f"Cassette miss at call {self._first_miss}. {RECORD_AGAIN} It is {self._path}"
            )

    def _answer(self, call: Call) -> Parts:
        take = self._player.take(call)
        with self._lock:
            self._calls += 1
            self._first_miss = self._first_miss or (0 if take else self._calls)
        if take is None:
            raise Refused(404, "cassette miss: no reply to this request was recorded")
        reply = take.reply()
        self._log(call, reply, assemble(call.api, reply), Spent(take.input_tokens, take.output_tokens))
        yield from parts_of(reply)


def parts_of(reply: Reply) -> Parts:
    """A reply that is already at hand, in the parts that it would have arrived in."""
    yield Head(reply.status, reply.headers)
    start = 0
    for end in EVENT_END.finditer(reply.body) if reply.streamed else ():
        yield bytes(reply.body[start : end.end()])
        start = end.end()
    yield bytes(reply.body[start:])
    if not reply.whole:
        raise ConnectionError


def _is_unasked_usage(call: Call, part: bytes) -> bool:
    """The last chunk that the meter asked for. A client that did not may trip over its empty `choices`."""
    if call.api != "chat" or mapping(call.body.get("stream_options")).get("include_usage"):
        return False
    data = event_data(part)
    return bool(data.get("usage")) and not data.get("choices")
