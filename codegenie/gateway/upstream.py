"""The one server that the operator named. The only module that speaks HTTP to it, or holds its key."""

import json
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import httpx

from codegenie.core.errors import CodegenieError
from codegenie.gateway.keys import Keys
from codegenie.gateway.wire import EVENT_END, PATHS, Call, Reply, error_reply, mapping
from codegenie.sandbox.relay import Head

CONNECT_S = 15.0
MAX_REPLY_BYTES = 64 * 2**20
_TICK_S = 0.1
_PASSED_ON = ("content-type", "retry-after", "retry-after-ms", "x-should-retry", "x-request-id", "request-id")


@dataclass
class Exchange:
    """One call's way to the upstream and back. `reply` fills as it arrives."""

    call: Call
    reply: Reply = field(default_factory=Reply)
    trouble: str = ""  # what went wrong below HTTP
    reached: bool = True
    abandoned: bool = False


class _TooLarge(Exception):
    """A request can ask for this, so it counts as our giving up, not as the upstream's breaking off."""


class Upstream:
    """Follows no redirect, and passes on no header that is not listed, in either direction."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._keys = Keys(url)
        try:
            self._client = httpx.Client(
                timeout=httpx.Timeout(None, connect=CONNECT_S),  # the container's own deadline ends a call
                limits=httpx.Limits(max_connections=None),
                trust_env=not self._keys.loopback,  # a proxy has a loopback of its own
            )
        except (ImportError, ValueError, httpx.InvalidURL) as cause:
            raise CodegenieError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used.",
                "Write it as http://host:port. A SOCKS proxy needs `pip install httpx[socks]`.",
            ) from cause

    def send(self, exchange: Exchange, give_up: Callable[[], bool]) -> Generator[Head | bytes, None, None]:
        """Yield the head, then whole events or the whole body, until the reply ends or `give_up` says so."""
        reply = exchange.reply
        parts: queue.SimpleQueue[Head | bytes | Exception | None] = queue.SimpleQueue()
        # A blocked read cannot be interrupted, so it has a thread that may be left behind.
        threading.Thread(target=self._fetch, args=(exchange, parts), name="upstream", daemon=True).start()
        while not (reply.whole or exchange.trouble):
            if give_up():
                exchange.abandoned, exchange.trouble = True, "no complete reply in time"
                break
            try:
                part = parts.get(timeout=_TICK_S)
            except queue.Empty:
                continue
            if isinstance(part, Exception):
                exchange.abandoned = isinstance(part, _TooLarge)
                exchange.reached = not isinstance(part, httpx.ConnectError | httpx.ConnectTimeout)
                exchange.trouble = self._redacted(str(part) or type(part).__name__)
            elif isinstance(part, Head):
                reply.status, reply.headers = part.status, part.headers
                yield part
            elif part is None:
                reply.whole = True
            else:
                reply.body += part
                yield part

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def _fetch(self, exchange: Exchange, parts: "queue.SimpleQueue[Head | bytes | Exception | None]") -> None:
        try:
            for part in self._parts(exchange.call):
                if exchange.abandoned:
                    return
                parts.put(part)
            parts.put(None)
        except Exception as error:
            parts.put(error)

    def _parts(self, call: Call) -> Iterator[Head | bytes]:
        base, body = self.url, call.body
        headers = {"content-type": "application/json"} | self._keys.headers(call.api)
        if call.api == "messages":
            base = base.removesuffix("/v1") + "/v1"  # Anthropic's base URLs leave it out
            headers |= {"anthropic-version": "2023-06-01"} | call.headers
        elif call.api == "chat" and body.get("stream"):  # or the stream would not say what it cost
            body = body | {"stream_options": mapping(body.get("stream_options")) | {"include_usage": True}}
        with self._client.stream(
            "POST", base + PATHS[call.api], content=json.dumps(body), headers=headers
        ) as response:
            if response.status_code == 401:  # its message tends to quote the ends of the key
                refusal = error_reply(401, "authentication_error", "the upstream did not accept the key")
                yield from (Head(401, refusal.headers), bytes(refusal.body))
                return
            kept = {name: response.headers[name] for name in _PASSED_ON if name in response.headers}
            kept = {name: self._redacted(value) for name, value in kept.items() if value.isascii()}
            yield Head(response.status_code, kept)
            pieces = _whole_pieces(response.iter_bytes(), streamed=Reply(headers=kept).streamed)
            yield from map(self._keys.redact, pieces)

    def _redacted(self, text: str) -> str:
        return self._keys.redact(text.encode(errors="replace")).decode()


def _whole_pieces(chunks: Iterator[bytes], *, streamed: bool) -> Iterator[bytes]:
    """Regroup by event, so that a key cannot hide across two chunks."""
    pending, size = bytearray(), 0
    for chunk in chunks:
        if (size := size + len(chunk)) > MAX_REPLY_BYTES:
            raise _TooLarge(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MiB")
        searched = max(0, len(pending) - 3)
        pending += chunk
        while streamed and (end := EVENT_END.search(pending, searched)):
            yield bytes(pending[: end.end()])
            del pending[: end.end()]
            searched = 0
    if pending:
        yield bytes(pending)
