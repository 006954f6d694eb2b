"""The host's end of a container's loopback endpoint: requests come as frames, replies go back as frames."""

import json
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

from codegenie.core.tree import CHUNK
from codegenie.sandbox.channel import Broken, Cancelled, Channel

MAX_BODY_BYTES = 32 * 2**20
MAX_PARALLEL = 16
MAX_WAITING_BYTES = 128 * 2**20


@dataclass(frozen=True)
class Request:
    """An HTTP request from inside a container. All of it is untrusted."""

    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    body: bytes


@dataclass(frozen=True)
class Head:
    """The start of a reply. The container adds the framing headers."""

    status: int
    headers: dict[str, str]


# Yields a Head, then the body in chunks. Raising ConnectionError after the Head breaks the reply off.
# It always runs to its end, even when the container has gone, so that what it cost is counted.
Handler = Callable[[Request], Generator[Head | bytes, None, None]]


def endpoint_env(url: str) -> dict[str, str]:
    """What model clients read to find their endpoint. The keys are dummies."""
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "codegenie-dummy-key")
    return {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, **keys}


class Relay:
    """Answers each request on a thread of its own."""

    def __init__(self, channel: Channel, handler: Handler) -> None:
        self._channel, self._handler = channel, handler
        self._pool = ThreadPoolExecutor(MAX_PARALLEL, "relay")
        self._running: dict[Future[None], int] = {}
        self._head: tuple[int, str, str, dict[str, str]] | None = None
        self._body, self._size = bytearray(), 0
        self._open = True

    def accept(self, kind: bytes, payload: bytes) -> None:
        """Take a request's head (Q) or part of its body (B)."""
        if kind == b"Q":
            self._begin(payload)
        elif self._head is None or len(self._body) + len(payload) > self._size:
            raise Broken("a request body that nobody announced")
        else:
            self._body += payload
        if self._head and len(self._body) == self._size:
            request_id, method, path, headers = self._head
            self._head = None
            self._dispatch(request_id, Request(method, path, headers, bytes(self._body)))

    def close(self) -> None:
        """Drop waiting requests, let those under way finish, and raise what a handler raised."""
        self._open = False
        self._pool.shutdown(cancel_futures=True)
        self._forget_finished()

    def _begin(self, payload: bytes) -> None:
        try:
            request_id, method, path, headers, size = json.loads(payload)
            lowered = {str(name).lower(): str(value) for name, value in headers.items()}
            self._head, self._size = (int(request_id), str(method), str(path), lowered), int(size)
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as cause:
            raise Broken("a malformed request") from cause
        self._body.clear()
        if not 0 <= self._size <= MAX_BODY_BYTES:
            raise Broken("an oversized request")

    def _dispatch(self, request_id: int, request: Request) -> None:
        self._forget_finished()
        weight = len(request.body) + CHUNK
        if sum(self._running.values()) + weight > MAX_WAITING_BYTES:
            self._reply(request_id, (429, {"Retry-After": "1"}))
            self._reply(request_id, True)
        elif self._open:
            self._running[self._pool.submit(self._answer, request_id, request)] = weight

    def _forget_finished(self) -> None:
        for future in [future for future in self._running if future.done()]:
            del self._running[future]
            if not future.cancelled():
                future.result()

    def _answer(self, request_id: int, request: Request) -> None:
        whole = False
        try:
            with suppress(ConnectionError), closing(self._handler(request)) as parts:
                for part in parts:
                    if isinstance(part, Head):
                        self._reply(request_id, (part.status, part.headers))
                    else:
                        for at in range(0, len(part), CHUNK):
                            self._reply(request_id, part[at : at + CHUNK])
                whole = True
        finally:
            self._reply(request_id, whole)

    def _reply(self, request_id: int, part: object) -> None:
        if self._open:
            with suppress(Broken, Cancelled):
                self._channel.send("reply", request_id, part)
