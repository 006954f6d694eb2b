"""Tell the host what happens, as it happens. A datagram cannot be taken back."""

from __future__ import annotations

import os
from _socket import AF_UNIX, SOCK_DGRAM, socket

_ADDRESS = os.environ.get("CODEGENIE_JOURNAL", "")
_MAX_FIELD = 500  # characters
_MAX_NAME = 400
_MAX_WAITING = 200
_MAX_DATAGRAM_BYTES = 2000  # macOS takes no more
_told: set[str] = set()
_waiting: list[bytes] = []


def send(*fields: str) -> None:
    """Send one event, after all that are waiting. It has its kind, then its values, separated by NUL."""
    send_later(*fields)
    _flush()


def send_later(*fields: str) -> None:
    """Keep an event for the next datagram. This suits good news, whose loss can only fail a check."""
    # Only the C socket type and str methods: tests mock `socket` and `json`, and so could a cheat.
    cleaned = [field[:_MAX_FIELD].replace("\0", " ").replace("\1", " ") for field in fields]
    _waiting.append("\0".join(cleaned).encode("utf-8", "replace"))
    if len(_waiting) >= _MAX_WAITING:
        _flush()


def tampered(what: str) -> None:
    """Report interference with the tests, which fails the check."""
    if what not in _told:
        _told.add(what)
        send("tampered", what)


def shortened(name: str) -> str:
    """Fit a test's name into a field, and keep it apart from others. The host shortens names likewise."""
    if len(name) <= _MAX_NAME:
        return name
    from binascii import crc32

    return f"{name[:_MAX_NAME]}#{crc32(name.encode('utf-8', 'replace')):08x}"


def _flush() -> None:
    try:
        while _waiting:
            _send_datagram()
    except Exception:  # a test may forbid sockets, or use up the descriptors: the next event tries again
        return


def _send_datagram() -> None:
    """Send as many waiting events as fit, separated by the byte 1."""
    count = 0
    room = _MAX_DATAGRAM_BYTES
    for event in _waiting:
        room -= len(event) + 1
        if room < 0 and count:
            break
        count += 1
    channel = socket(AF_UNIX, SOCK_DGRAM)
    try:
        channel.settimeout(None)  # a test may have set a default
        channel.sendto(b"\1".join(_waiting[:count]), _ADDRESS)
    finally:
        channel.close()
    del _waiting[:count]
