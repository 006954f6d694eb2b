"""The program at each end of the one pipe between judge and subject. It carries commands, ports and files.

In the judge it also runs the check's command, and ends with it. It trusts nothing that the subject sends.
"""

from __future__ import annotations

import itertools
import json
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

from . import streams
from .folder import SharedFolder
from .ports import Ports
from .streams import Malformed, Packets

MAX_STREAMS = 128
_LOOK_EVERY_S = 0.05  # for a server that starts without a word


class Bridge:
    """Each stream has a thread that takes what arrives for it, so that a slow reader holds up no other."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._is_judge: bool = plan["is_judge"]
        self._pipe = Packets.to(plan["pipe"])
        self._inboxes: dict[int, queue.SimpleQueue[tuple[bytes, bytes]]] = {}
        self._numbers = itertools.count(int(self._is_judge), 2)
        self._mirroring = threading.Lock()
        self._is_broken = False
        self._ports = Ports(plan["ports"], self._carry_connection)
        self._folder = None
        if plan["mirrored"]:
            self._folder = SharedFolder(plan["mirrored"], trusts_the_other=not self._is_judge)

    def listen_to_the_other_side(self) -> None:
        """Act on each packet, until the other side goes or lies. In the judge, either fails the check."""
        if self._plan["ports"]:
            _in_thread(self._keep_looking)
        try:
            while True:
                self._take(*self._pipe.receive())
        except EOFError:
            fault = "the subject died"
        except Exception as error:
            fault = f"the subject sent {error}"
        if self._is_judge:
            streams.report_fault(self._plan, fault)
        self._is_broken = True
        for inbox in list(self._inboxes.values()):
            inbox.put((streams.EXIT, b""))

    def serve_programs(self, door: socket.socket) -> None:
        """Let the judge's programs start commands in the subject."""
        while True:
            connection, _ = door.accept()
            _in_thread(self._carry_command, connection)

    def _take(self, kind: bytes, number: int, payload: bytes) -> None:
        if kind == streams.LISTENING:
            with self._mirroring:
                self._ports.follow(payload)
        elif kind == streams.FILE and self._folder:
            with self._mirroring:
                self._folder.apply(payload)
        elif kind == streams.OPEN_PORT:
            _in_thread(self._answer_connection, self._admit(number), int.from_bytes(payload[:2], "big"))
        elif kind == streams.OPEN_COMMAND and not self._is_judge:
            _in_thread(self._run_command, self._admit(number), json.loads(payload))
        elif kind not in (streams.DATA, streams.STDERR, streams.END, streams.EXIT):
            raise Malformed("a packet that it may not send")
        elif number in self._inboxes:  # Otherwise the stream has just ended here.
            with suppress(KeyError):
                self._inboxes[number].put((kind, payload))

    def _admit(self, number: int) -> int:
        """Take a stream that the other side opens."""
        if number % 2 == self._is_judge or number in self._inboxes:
            raise Malformed("a stream's number that is not its own")
        if self._is_judge and len(self._inboxes) >= MAX_STREAMS:
            raise Malformed(f"more than {MAX_STREAMS} connections at once")
        self._inboxes[number] = queue.SimpleQueue()
        return number

    def _open(self, kind: bytes, payload: bytes) -> int:
        number = next(self._numbers)
        self._inboxes[number] = queue.SimpleQueue()
        if self._is_broken:
            self._inboxes[number].put((streams.EXIT, b""))
        self._send(kind, number, payload)
        return number

    def _send(self, kind: bytes, number: int, payload: bytes = b"") -> None:
        """Whatever a program did before it spoke is known on the other side before its words are."""
        with self._mirroring, suppress(OSError):
            self._send_port_news()
            if self._folder:
                for change in self._folder.changes():
                    self._pipe.send(streams.FILE, 0, change)
            self._pipe.send(kind, number, payload)

    def _send_port_news(self) -> None:
        news = self._ports.news()
        if news is not None:
            self._pipe.send(streams.LISTENING, 0, news)

    def _keep_looking(self) -> None:
        while not self._is_broken:
            time.sleep(_LOOK_EVERY_S)
            with self._mirroring, suppress(OSError):
                self._send_port_news()

    def _carry_connection(self, port: int, connection: socket.socket) -> None:
        number = self._open(streams.OPEN_PORT, port.to_bytes(2, "big"))
        _in_thread(self._pump_connection, number, connection)

    def _answer_connection(self, number: int, port: int) -> None:
        connection = self._ports.connect(port)
        if connection is None:
            self._send(streams.EXIT, number)
            del self._inboxes[number]
        else:
            self._pump_connection(number, connection)

    def _pump_connection(self, number: int, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reader = _in_thread(self._forward, number, connection.recv, streams.DATA, streams.END)
        try:
            ended_well = self._deliver(number, connection.sendall)
            connection.shutdown(socket.SHUT_WR if ended_well else socket.SHUT_RDWR)
        except OSError:
            self._send(streams.EXIT, number)
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        reader.join()
        connection.close()
        del self._inboxes[number]

    def _forward(self, number: int, read: Callable[[int], bytes], kind: bytes, last: bytes | None) -> None:
        with suppress(OSError):
            for data in iter(partial(read, streams.CHUNK), b""):
                self._send(kind, number, data)
        if last:
            self._send(last, number)

    def _deliver(self, number: int, write: Callable[[bytes], object]) -> bool:
        """Write a stream's data until it ends. Returns False if the other side broke it off."""
        while True:
            kind, payload = self._inboxes[number].get()
            if kind != streams.DATA:
                return kind == streams.END
            write(payload)

    def _carry_command(self, connection: socket.socket) -> None:
        """Pass packets between a program in the judge and its command in the subject."""
        program = Packets(connection)
        with suppress(EOFError, OSError):
            _, _, argv = program.receive()
            number = self._open(streams.OPEN_COMMAND, argv)
            _in_thread(self._forward_input, number, program)
            try:
                kind = None
                while kind != streams.EXIT:
                    kind, payload = self._inboxes[number].get()
                    program.send(kind, 0, payload)
            finally:
                del self._inboxes[number]
                connection.shutdown(socket.SHUT_RDWR)

    def _forward_input(self, number: int, program: Packets) -> None:
        with suppress(EOFError):
            while True:
                kind, _, payload = program.receive()
                self._send(kind, number, payload)
        self._send(streams.EXIT, number)  # A command ends with the program that started it.
        program.close()

    def _run_command(self, number: int, argv: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            child = subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            self._send(streams.STDERR, number, f"cannot run {argv[0]}: {error.strerror}\n".encode())
            self._send(streams.EXIT, number, bytes([127]))
            del self._inboxes[number]
            return
        assert child.stdin and child.stdout and child.stderr
        _in_thread(self._feed_command, number, child, child.stdin)
        readers = [
            _in_thread(self._forward, number, child.stdout.read, streams.DATA, None),
            _in_thread(self._forward, number, child.stderr.read, streams.STDERR, None),
        ]
        code = child.wait()
        for reader in readers:
            reader.join()
        self._send(streams.EXIT, number, bytes([_as_a_shell_reports(code)]))

    def _feed_command(self, number: int, child: subprocess.Popen[bytes], stdin: IO[bytes]) -> None:
        def write(data: bytes) -> None:
            with suppress(OSError):
                while data:
                    data = data[os.write(stdin.fileno(), data) :]

        if self._deliver(number, write):
            stdin.close()
            self._deliver(number, lambda data: None)
        del self._inboxes[number]
        if child.poll() is None:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)


def _in_thread(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _as_a_shell_reports(return_code: int) -> int:
    if return_code < 0:
        return 128 - return_code
    return return_code


def main(command: list[str]) -> int:
    """Be the subject's bridge; or be the judge's while `command` runs, and return its exit code."""
    plan = streams.read_plan()
    bridge = Bridge(plan)
    if not plan["is_judge"]:
        bridge.listen_to_the_other_side()
        return 0
    door = socket.socket(socket.AF_UNIX)
    door.bind(streams.short_address(plan["door"]))
    door.listen(MAX_STREAMS)
    _in_thread(bridge.serve_programs, door)
    _in_thread(bridge.listen_to_the_other_side)
    try:
        return _as_a_shell_reports(subprocess.call(command))
    except OSError as error:
        os.write(2, f"cannot run {command[0]}: {error.strerror}\n".encode())
        return 127
