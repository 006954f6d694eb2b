"""Checksummed frames over a socket, with deadlines. docs/frames.md describes them."""

import marshal
import math
import select
import socket
import ssl
import struct
import threading
import time
import zlib
from typing import Any

from codegenie.sandbox.frames import HEADER, MAX_FRAME, FrameKind, Message

ENGINE_HEADER = struct.Struct("!BxxxI")  # how the engine interleaves stdout and stderr
STALL_S = 120.0
ABSENCE_S = 2.0  # a waiting host looks at the clock far more often, unless it is suspended
_BATCH = 256 * 1024
_TICK_MS = 200
_ENGINE_STDOUT = 1
_KEPT_STDERR_BYTES = 2000
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Broken(Exception):
    """The stream ended, or carried something that is not a frame."""


class Closed(Broken):
    """The other end hung up."""


class Stalled(Broken):
    """Nothing moved before the deadline."""


class Cancelled(Exception):
    """The run is being stopped."""


def encode(kind: bytes, payload: bytes) -> bytes:
    """Make one frame."""
    return HEADER.pack(kind, len(payload), zlib.crc32(payload)) + payload


class Decoder:
    """Turns received bytes into frames. It refuses an oversized frame from its header alone."""

    def __init__(self, *, multiplexed: bool) -> None:
        self.stderr = b""
        self._multiplexed = multiplexed
        self._from_engine = bytearray()  # stdout and stderr, still interleaved
        self._frames = bytearray()
        self._stream = 0  # the stream that the engine's current piece belongs to
        self._left = 0  # the bytes of that piece that are still to come

    def feed(self, data: bytes) -> None:
        """Accept the next bytes of the stream."""
        if not self._multiplexed:
            self._frames += data
            return
        self._from_engine += data
        while self._from_engine and (self._left or len(self._from_engine) >= ENGINE_HEADER.size):
            if not self._left:
                self._stream, self._left = ENGINE_HEADER.unpack_from(self._from_engine)
                del self._from_engine[: ENGINE_HEADER.size]
            part = self._from_engine[: self._left]
            del self._from_engine[: self._left]
            self._left -= len(part)
            if self._stream == _ENGINE_STDOUT:
                self._frames += part
            else:
                self.stderr = (self.stderr + part)[-_KEPT_STDERR_BYTES:]

    def take(self) -> tuple[bytes, bytes] | None:
        """Return the next frame's kind and payload, if all of it has arrived."""
        if len(self._frames) < HEADER.size:
            return None
        kind, length, checksum = HEADER.unpack_from(self._frames)
        if length > MAX_FRAME:
            raise Broken("an oversized frame")
        end = HEADER.size + length
        if len(self._frames) < end:
            return None
        payload = bytes(self._frames[HEADER.size : end])
        del self._frames[:end]
        if zlib.crc32(payload) != checksum:
            raise Broken("a damaged frame")
        return kind, payload


class Channel:
    """The stream to one entry program. One thread may receive while others send.

    It never closes one direction alone, because that hangs over TLS.
    """

    def __init__(self, sock: socket.socket, stop: threading.Event, *, multiplexed: bool) -> None:
        sock.setblocking(False)
        self.decoder = Decoder(multiplexed=multiplexed)
        self._sock = sock
        self._stop = stop
        self._outbox = bytearray()
        self._sending = threading.Lock()
        self._io = threading.Lock()  # a TLS socket cannot be used from two threads at once
        self._last_absence = -math.inf
        self._absent_s = 0.0
        self._last_look = time.monotonic()
        self._looking = threading.Lock()

    def now(self) -> float:
        """Read the clock of this stream's deadlines. It stands still while the host is not listening."""
        with self._looking:
            look = time.monotonic()
            if look - self._last_look > ABSENCE_S:
                self._last_absence = self._last_look - self._absent_s
                self._absent_s += look - self._last_look
            self._last_look = look
            return look - self._absent_s

    def was_absent_since(self, moment: float) -> bool:
        """Whether the host has been suspended since a moment on the clock of `now`."""
        self.now()
        return self._last_absence >= moment

    def send(self, message: Message, *arguments: Any, flush: bool = True) -> None:
        """Send a message. Without `flush` it may wait for the next ones."""
        payload = marshal.dumps((message.value, *arguments), 4)
        with self._sending:
            self._outbox += encode(FrameKind.MESSAGE, payload)
            deadline = self.now() + STALL_S
            while self._outbox and (flush or len(self._outbox) >= _BATCH):
                try:
                    with self._io:
                        sent = self._sock.send(self._outbox[:_BATCH])
                    del self._outbox[:sent]
                except _WOULD_BLOCK:
                    self._wait(select.POLLOUT, deadline)
                except OSError as cause:
                    raise Closed(f"the stream closed ({cause})") from cause

    def receive(self, deadline: float) -> tuple[bytes, bytes]:
        """Wait for the next frame, until `deadline` on the clock of `now`."""
        while True:
            frame = self.decoder.take()
            if frame is not None:
                return frame
            self._check(deadline)
            try:
                with self._io:
                    data = self._sock.recv(_BATCH)
            except _WOULD_BLOCK:
                self._wait(select.POLLIN, deadline)
                continue
            except OSError as cause:
                raise Closed(f"the stream closed ({cause})") from cause
            if not data:
                raise Closed("the stream closed")
            self.decoder.feed(data)

    def _check(self, deadline: float) -> None:
        if self._stop.is_set():
            raise Cancelled
        if self.now() > deadline:
            raise Stalled("the container stopped answering")

    def _wait(self, ready_for: int, deadline: float) -> None:
        self._check(deadline)
        descriptor = self._sock.fileno()
        if descriptor < 0:
            raise Closed("the stream closed")
        poller = select.poll()
        poller.register(descriptor, ready_for)
        poller.poll(_TICK_MS)
