"""Frames on the attach stream: a kind byte, a length, a CRC-32, then the payload.

The host's frames hold marshalled tuples. Ours hold plain bytes, which the host can parse safely.
docs/frames.md describes each of them, and the other end is codegenie/sandbox/frames.py.
"""

import _thread
import marshal
import os
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = tuple[Any, ...]

CHUNK = 256 * 1024
HEADER_SIZE = 9
LAID_EPOCH = 1_577_836_800  # the start of 2020. A file is laid as many seconds after this as its rank says

# The kinds of frame. They are plain constants, because `enum` is slow to import.
MESSAGE = b"M"
READY = b"R"
DONE = b"."
FAILED = b"!"
STDOUT = b"1"
STDERR = b"2"
EXIT = b"X"
TIME_LOST = b"T"
JOURNAL = b"J"
ENTRY = b"E"
DATA = b"D"
PATH = b"P"
LIMIT = b"L"
PORT = b"O"
REQUEST = b"Q"
BODY = b"B"
PIPE = b"I"

# What an ENTRY frame says is at its path.
MARK_FILE = b"f"
MARK_LINK = b"l"
MARK_FOLDER = b"d"
MARK_DELETED = b"-"

_inbox = bytearray()
_outbox = bytearray()
_sending = _thread.allocate_lock()


def number(value: int, size: int = 8) -> bytes:
    """Encode a signed field of `size` bytes."""
    return value.to_bytes(size, "big", signed=True)


def send(kind: bytes, payload: bytes = b"", *, flush: bool = True) -> None:
    """Send a frame. Without `flush` it may wait for the next ones."""
    length = len(payload).to_bytes(4, "big")
    checksum = zlib.crc32(payload).to_bytes(4, "big")
    with _sending:
        _outbox.extend(kind + length + checksum)
        _outbox.extend(payload)
        while _outbox and (flush or len(_outbox) >= CHUNK):
            sent = os.write(1, _outbox)
            del _outbox[:sent]


def fill() -> None:
    """Read what has arrived. EOFError means that the host has gone, which ends the container."""
    data = os.read(0, CHUNK)
    if not data:
        raise EOFError
    _inbox.extend(data)


def take() -> "Message | None":
    """Return the next message, if all of it has arrived."""
    length = int.from_bytes(_inbox[1:5], "big")
    end = HEADER_SIZE + length
    if len(_inbox) < end:
        return None
    kind = _inbox[:1]
    checksum = int.from_bytes(_inbox[5:HEADER_SIZE], "big")
    payload = _inbox[HEADER_SIZE:end]
    del _inbox[:end]
    if kind != MESSAGE or zlib.crc32(payload) != checksum:
        raise ConnectionError("a frame from the host arrived damaged")
    message: Message = marshal.loads(payload)
    return message


def receive() -> "Message":
    """Wait for the next message."""
    while True:
        message = take()
        if message is not None:
            return message
        fill()
