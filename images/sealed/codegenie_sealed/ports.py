"""Making a port that one container listens on answer in the other as well."""

from __future__ import annotations

import json
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from .streams import Malformed

MAX_PORTS = 64
_LISTENING = 10  # the kernel's number for that state
_NETLINK_SOCK_DIAG = 4
_NETLINK_HEAD = struct.Struct("=IHH8x")  # the length, the kind and the flags of a message
_BY_FAMILY = 20
_DONE = 3
_DUMP = 0x301
_PORT_IN_REPLY = slice(20, 22)


class Ports:
    """One side's ports. `declared` is a list, or "any". `on_connection` gets a stand-in's connections."""

    def __init__(
        self, declared: list[int] | str, on_connection: Callable[[int, socket.socket], None]
    ) -> None:
        self._declared = declared
        self._on_connection = on_connection
        self._own: set[int] = set()
        self._stand_ins: dict[int, socket.socket] = {}  # for the other side's ports

    def news(self) -> bytes | None:
        """Return the declared ports that programs here listen on, if they are not as last time."""
        if not self._declared:
            return None
        own = {port for port in _listening() if self._is_declared(port) and port not in self._stand_ins}
        if own == self._own:
            return None
        self._own = own
        return json.dumps(sorted(own)[:MAX_PORTS]).encode()

    def follow(self, news: bytes) -> None:
        """Listen on exactly the ports that the other side does."""
        theirs = self._parse(news)
        for port in set(self._stand_ins) - theirs:
            listener = self._stand_ins.pop(port)
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        for port in theirs - set(self._stand_ins):
            with suppress(OSError):  # a program here has that port itself
                listener = socket.create_server(("127.0.0.1", port), backlog=128)
                self._stand_ins[port] = listener
                threading.Thread(target=self._accept, args=(port, listener), daemon=True).start()

    def connect(self, port: int) -> socket.socket | None:
        """Connect to a program here for the other side, if that port was offered to it."""
        if port not in self._own:
            return None
        for address in ("127.0.0.1", "::1"):
            with suppress(OSError):
                return socket.create_connection((address, port))
        return None

    def _accept(self, port: int, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                self._on_connection(port, connection)

    def _is_declared(self, port: int) -> bool:
        return isinstance(self._declared, str) or port in self._declared

    def _parse(self, news: bytes) -> set[int]:
        try:
            ports = set(json.loads(news))
        except (ValueError, TypeError, RecursionError) as cause:
            raise Malformed("a malformed list of ports") from cause
        are_ports = all(type(port) is int and 0 < port < 2**16 for port in ports)
        if len(ports) > MAX_PORTS or not are_ports or not all(map(self._is_declared, ports)):
            raise Malformed("a port that the check does not declare")
        return ports


def _listening() -> set[int]:
    """This is asked before every packet. /proc is far slower, but some kernels have only that."""
    try:
        return {*_from_netlink(socket.AF_INET), *_from_netlink(socket.AF_INET6)}
    except OSError:
        return _from_proc()


def _from_netlink(family: int) -> Iterator[int]:
    """Ask for the TCP sockets that listen, as sock_diag(7) describes."""
    request = struct.pack("=BBxxI48x", family, socket.IPPROTO_TCP, 1 << _LISTENING)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_NETLINK_HEAD.pack(_NETLINK_HEAD.size + len(request), _BY_FAMILY, _DUMP) + request)
        while True:
            reply = kernel.recv(65536)
            while reply:
                length, kind, _ = _NETLINK_HEAD.unpack_from(reply)
                if kind == _DONE and reply[_NETLINK_HEAD.size : length] == bytes(4):
                    return
                if kind != _BY_FAMILY:
                    raise OSError("the kernel does not list sockets")
                yield int.from_bytes(reply[_PORT_IN_REPLY], "big")
                reply = reply[(length + 3) // 4 * 4 :]


def _from_proc() -> set[int]:
    ports = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table) as lines:
            for line in lines:
                _, address, _, state, *_ = line.split()
                if state == f"{_LISTENING:02X}":
                    ports.add(int(address.rpartition(":")[2], 16))
    return ports
