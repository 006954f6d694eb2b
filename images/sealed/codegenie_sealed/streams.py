"""The packets that the two bridges exchange, and that a bridge exchanges with programs beside it."""

from __future__ import annotations

import json
import os
import socket
import struct
import threading
from typing import Any

HEADER = struct.Struct("!cII")  # the kind, the stream's number, and the length of the payload
CHUNK = 64 * 1024
MAX_PAYLOAD = 17 * 2**20  # the largest shared file, with its path

OPEN_COMMAND = b"c"  # only the judge may send this
OPEN_PORT = b"p"
DATA = b"d"
STDERR = b"e"
END = b"."  # no more data comes this way
EXIT = b"x"  # the stream is over; for a command, the payload is its exit code
LISTENING = b"l"
FILE = b"f"


class Malformed(Exception):
    """The other side sent something that no honest one would."""


class Packets:
    """Packets on a socket. One thread may receive while others send."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._reader = sock.makefile("rb")
        self._sending = threading.Lock()

    @classmethod
    def to(cls, path: str) -> Packets:
        """Connect to a Unix socket, by way of its folder if its path is too long for an address."""
        sock = socket.socket(socket.AF_UNIX)
        sock.connect(short_address(path))
        return cls(sock)

    def send(self, kind: bytes, stream: int = 0, payload: bytes = b"") -> None:
        """Send one packet."""
        with self._sending:
            self._sock.sendall(HEADER.pack(kind, stream, len(payload)) + payload)

    def receive(self) -> tuple[bytes, int, bytes]:
        """Wait for a packet. EOFError means that the other side has gone."""
        kind, stream, length = HEADER.unpack(self._read(HEADER.size))
        if length > MAX_PAYLOAD:
            raise Malformed("an oversized packet")
        return kind, stream, self._read(length)

    def close(self) -> None:
        """Hang up."""
        self._reader.close()
        self._sock.close()

    def _read(self, size: int) -> bytes:
        try:
            data = self._reader.read(size)
        except OSError as cause:
            raise EOFError from cause
        if len(data) < size:
            raise EOFError
        return data


def short_address(path: str) -> str:
    """Return an address for a socket's path. An address has room for about a hundred bytes."""
    if len(path) < 100 or not os.path.isdir("/proc/self/fd"):
        return path
    folder, name = os.path.split(path)
    return f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/{name}"


def read_plan() -> dict[str, Any]:
    """Read what the host has written for this container. Its writer is grading/sealed.py."""
    with open(os.path.join(os.path.dirname(os.path.dirname(__file__)), "plan.json"), "rb") as file:
        plan: dict[str, Any] = json.load(file)
    return plan


def report_fault(plan: dict[str, Any], reason: str) -> None:
    """Tell the host that the check has failed, whatever the tests make of it. Only the judge does this."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journal:
        journal.sendto(reason[:1000].encode(errors="replace"), short_address(plan["journal"]))


def open_command(plan: dict[str, Any], argv: list[str]) -> Packets:
    """Start a command in the subject, from a program in the judge."""
    packets = Packets.to(plan["door"])
    packets.send(OPEN_COMMAND, payload=json.dumps(argv).encode())
    return packets
