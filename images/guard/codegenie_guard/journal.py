"""Tell the host what happens, as it happens. A datagram cannot be taken back."""

from __future__ import annotations

import os
from _socket import AF_UNIX, SOCK_DGRAM, socket

_ADDRESS = os.environ.get("CODEGENIE_JOURNAL", "")
_MAX_FIELD = 500  # characters
_MAX_NAME = 400
_told: set[str] = set()
_waiting: list[bytes] = []


def send(*fields: str) -> None:
    """Send one event: its kind, then its values, separated by NUL."""
    # Only the C socket type and str methods: tests mock `socket` and `json`, and so could a cheat.
    text = "\0".join([field[:_MAX_FIELD].replace("\0", " ") for field in fields])
    _waiting.append(text.encode("utf-8", "replace"))
    try:
        _flush()
    except Exception:  # a test may forbid sockets, or use up the descriptors: the next event tries again
        return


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
    channel = socket(AF_UNIX, SOCK_DGRAM)
    try:
        channel.settimeout(None)  # a test may have set a default
        while _waiting:
            channel.sendto(_waiting[0], _ADDRESS)
            del _waiting[0]
    finally:
        channel.close()
