"""The one server that the operator named. No other module speaks HTTP to it, or sends its key."""

import json
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import httpx

from codegenie.core.errors import CodegenieError
from codegenie.gateway.keys import Keys
from codegenie.gateway.streams import EVENT_END
from codegenie.gateway.wire import Call, Json, Reply, as_object, error_reply
from codegenie.sandbox.relay import Head

CONNECT_S = 15.0
MAX_REPLY_BYTES = 64 * 2**20
_POLL_S = 0.1
_REPLY_HEADERS = (
    "content-type",
    "retry-after",
    "retry-after-ms",
    "x-should-retry",
    "x-request-id",
    "request-id",
)

# The reading thread hands over a reply's head and pieces, and last either an exception or None for success.
_Arrivals = queue.SimpleQueue[Head | bytes | Exception | None]


@dataclass
class Exchange:
    """One call's way to the upstream and back. `reply` fills as it arrives."""

    call: Call
    reply: Reply = field(default_factory=Reply)
    trouble: str = ""  # what went wrong below HTTP, if anything did
    reached: bool = True  # false if no connection could be made
    abandoned: bool = False  # true if the host, not the upstream, ended the exchange
    silent_s: float = 0.0  # how long the upstream had sent nothing when the host stopped waiting

    @property
    def finished(self) -> bool:
        """Whether the reply has ended, well or badly."""
        return self.reply.whole or bool(self.trouble)

    def abandon(self, reason: str) -> None:
        """Stop waiting for the reply."""
        self.abandoned = True
        self.trouble = reason


class _ReplyTooLarge(Exception):
    """A request can ask for a huge reply, so this counts as the host's giving up, not as an outage."""


class Upstream:
    """An HTTP client that follows no redirect, and passes on only listed headers, in either direction."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._keys = Keys(url)
        try:
            self._client = httpx.Client(
                timeout=httpx.Timeout(None, connect=CONNECT_S),  # the container's own deadline ends a call
                limits=httpx.Limits(max_connections=None),
                trust_env=not self._keys.loopback,  # a proxy would reach its own loopback, not the host's
            )
        except (ImportError, ValueError, httpx.InvalidURL) as cause:
            raise CodegenieError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used.",
                "Write it as http://host:port. A SOCKS proxy needs `pip install httpx[socks]`.",
            ) from cause

    def send(self, exchange: Exchange, give_up: Callable[[], bool]) -> Generator[Head | bytes, None, None]:
        """Yield the head, then whole events or the whole body, until the reply ends or `give_up` says so."""
        reply = exchange.reply
        arrivals = _Arrivals()
        # A blocked read cannot be interrupted, so it has a thread that may be left behind.
        reader = threading.Thread(target=self._read, args=(exchange, arrivals), name="upstream", daemon=True)
        reader.start()
        last_heard = time.monotonic()
        while not exchange.finished:
            if give_up():
                exchange.abandon("no complete reply in time")
                exchange.silent_s = time.monotonic() - last_heard
                break
            try:
                arrival = arrivals.get(timeout=_POLL_S)
            except queue.Empty:
                continue
            last_heard = time.monotonic()
            if arrival is None:
                reply.whole = True
            elif isinstance(arrival, Exception):
                self._note_failure(exchange, arrival)
            elif isinstance(arrival, Head):
                reply.status = arrival.status
                reply.headers = arrival.headers
                yield arrival
            else:
                reply.body += arrival
                yield arrival

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def _note_failure(self, exchange: Exchange, error: Exception) -> None:
        exchange.abandoned = isinstance(error, _ReplyTooLarge)
        exchange.reached = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        exchange.trouble = self._redacted(str(error) or type(error).__name__)

    def _read(self, exchange: Exchange, arrivals: _Arrivals) -> None:
        try:
            for part in self._post(exchange.call):
                if exchange.abandoned:
                    return
                arrivals.put(part)
            arrivals.put(None)
        except Exception as error:
            arrivals.put(error)

    def _post(self, call: Call) -> Iterator[Head | bytes]:
        url = self._url_for(call)
        content = json.dumps(_body_with_usage(call))
        with self._client.stream("POST", url, content=content, headers=self._headers_for(call)) as response:
            if response.status_code == 401:  # the upstream's own message tends to quote the ends of the key
                refusal = error_reply(401, "authentication_error", "the upstream did not accept the key")
                yield Head(401, refusal.headers)
                yield bytes(refusal.body)
                return
            headers = self._reply_headers(response)
            yield Head(response.status_code, headers)
            streamed = Reply(headers=headers).streamed
            for piece in _whole_pieces(response.iter_bytes(), streamed=streamed):
                yield self._keys.redact(piece)

    def _url_for(self, call: Call) -> str:
        base = self.url
        if call.api == "messages" and not base.endswith("/v1"):  # Anthropic's base URLs leave /v1 out
            base += "/v1"
        return base + call.path

    def _headers_for(self, call: Call) -> dict[str, str]:
        headers = {"content-type": "application/json"}
        headers.update(self._keys.headers(call.api))
        if call.api == "messages":
            headers["anthropic-version"] = "2023-06-01"
        headers.update(call.headers)
        return headers

    def _reply_headers(self, response: httpx.Response) -> dict[str, str]:
        headers = {}
        for name in _REPLY_HEADERS:
            value = response.headers.get(name)
            if value is not None and value.isascii():
                headers[name] = self._redacted(value)
        return headers

    def _redacted(self, text: str) -> str:
        return self._keys.redact(text.encode(errors="replace")).decode()


def _body_with_usage(call: Call) -> Json:
    """Return the body to send. A streamed chat reply says what it cost only if the request asks for that."""
    if call.api != "chat" or not call.body.get("stream"):
        return call.body
    options = as_object(call.body.get("stream_options")) | {"include_usage": True}
    return call.body | {"stream_options": options}


def _whole_pieces(chunks: Iterator[bytes], *, streamed: bool) -> Iterator[bytes]:
    """Regroup chunks into whole events, or one whole body, so that a key cannot hide across two chunks."""
    pending = bytearray()
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise _ReplyTooLarge(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MiB")
        # Earlier bytes have been searched, but a separator of four bytes may begin in the last three.
        search_from = max(0, len(pending) - 3)
        pending += chunk
        if streamed:
            yield from _pop_events(pending, search_from)
    if pending:
        yield bytes(pending)


def _pop_events(pending: bytearray, search_from: int) -> Iterator[bytes]:
    """Remove each complete event from the front of `pending`, and yield it."""
    separator = EVENT_END.search(pending, search_from)
    while separator:
        yield bytes(pending[: separator.end()])
        del pending[: separator.end()]
        separator = EVENT_END.search(pending)
