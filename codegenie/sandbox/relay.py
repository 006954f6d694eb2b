"""The host's end of a container's loopback endpoint: requests come as frames, replies go back as frames."""

import json
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

from codegenie.core.tree import CHUNK
from codegenie.sandbox.channel import Broken, Cancelled, Channel
from codegenie.sandbox.frames import FrameKind, Message

MAX_BODY_BYTES = 32 * 2**20
MAX_PARALLEL = 16
MAX_WAITING_BYTES = 128 * 2**20
_BACKLOG_S = 0.5  # a request that is read this soon after the host wakes was sent while it slept


@dataclass(frozen=True)
class Request:
    """An HTTP request from inside a container. All of it is untrusted."""

    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    time_lost_s: float = 0.0  # how far the container's deadline had moved when it sent this


@dataclass(frozen=True)
class Head:
    """The start of a reply. The container adds the framing headers."""

    status: int
    headers: dict[str, str]


# Yields a Head, then the body in chunks. Raising ConnectionError after the Head breaks the reply off.
# It always runs to its end, even when the container has gone, so that what it cost is counted.
Handler = Callable[[Request], Generator[Head | bytes, None, None]]


@dataclass
class _Upload:
    """A request whose body is still arriving."""

    request_id: int
    method: str
    path: str
    headers: dict[str, str]
    size: int
    body: bytearray = field(default_factory=bytearray)


def endpoint_env(url: str) -> dict[str, str]:
    """Return the variables that model clients read to find their endpoint. The keys are dummies."""
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "codegenie-dummy-key")
    return {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, **keys}


class Relay:
    """Answers each request on a thread of its own."""

    def __init__(self, channel: Channel, handler: Handler) -> None:
        self._channel = channel
        self._handler = handler
        self._pool = ThreadPoolExecutor(MAX_PARALLEL, "relay")
        self._held_bytes: dict[Future[None], int] = {}  # the memory that each unfinished request holds
        self._upload: _Upload | None = None
        self._open = True
        self.time_lost_s = 0.0  # the box keeps this up to date
        self.kept_waiting = False  # whether a request had to wait for a host that was suspended

    def accept(self, kind: bytes, payload: bytes) -> None:
        """Take a REQUEST frame, or one of the BODY frames that follow it."""
        upload = self._upload
        if kind == FrameKind.REQUEST:
            upload = _parse_request(payload)
        elif upload is None or len(upload.body) + len(payload) > upload.size:
            raise Broken("a request body that nobody announced")
        else:
            upload.body += payload
        if len(upload.body) < upload.size:
            self._upload = upload
            return
        self._upload = None
        request = Request(upload.method, upload.path, upload.headers, bytes(upload.body), self.time_lost_s)
        self._dispatch(upload.request_id, request)

    def close(self) -> None:
        """Drop waiting requests, let those under way finish, and raise what a handler raised."""
        self._open = False
        self._pool.shutdown(cancel_futures=True)
        self._forget_finished()

    def _dispatch(self, request_id: int, request: Request) -> None:
        self._forget_finished()
        needed_bytes = len(request.body) + CHUNK
        if sum(self._held_bytes.values()) + needed_bytes > MAX_WAITING_BYTES:
            self._send_head(request_id, Head(429, {"Retry-After": "1"}))
            self._send_end(request_id, whole=True)
        elif self._open:
            future = self._pool.submit(self._answer, request_id, request)
            self._held_bytes[future] = needed_bytes

    def _forget_finished(self) -> None:
        finished = [future for future in self._held_bytes if future.done()]
        for future in finished:
            del self._held_bytes[future]
            if not future.cancelled():
                future.result()  # raises what the handler raised

    def _answer(self, request_id: int, request: Request) -> None:
        whole = False
        arrived = self._channel.now()
        try:
            with suppress(ConnectionError), closing(self._handler(request)) as parts:
                for part in parts:
                    if isinstance(part, Head):
                        self._send_head(request_id, part)
                    else:
                        self._send_body(request_id, part)
                whole = True
        finally:
            self._send_end(request_id, whole=whole)
            if self._channel.was_absent_since(arrived - _BACKLOG_S):
                self.kept_waiting = True

    def _send_head(self, request_id: int, head: Head) -> None:
        self._send(request_id, (head.status, head.headers))

    def _send_body(self, request_id: int, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            self._send(request_id, data[start : start + CHUNK])

    def _send_end(self, request_id: int, *, whole: bool) -> None:
        self._send(request_id, whole)

    def _send(self, request_id: int, part: object) -> None:
        if self._open:
            with suppress(Broken, Cancelled):
                self._channel.send(Message.REPLY, request_id, part)


def _parse_request(payload: bytes) -> _Upload:
    try:
        request_id, method, path, headers, size = json.loads(payload)
        lowered = {str(name).lower(): str(value) for name, value in headers.items()}
        upload = _Upload(int(request_id), str(method), str(path), lowered, int(size))
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as cause:
        raise Broken("a malformed request") from cause
    if not 0 <= upload.size <= MAX_BODY_BYTES:
        raise Broken("an oversized request")
    return upload
