"""The loop that obeys the host."""

import os
import sys

from . import collect, lay, localhost, process, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
MAX_JOURNAL_BYTES = 32 * 2**20
DATAGRAM_OVERHEAD_BYTES = 64


def _prctl(option: int, value: int) -> None:
    import _ctypes  # the package `ctypes` around it takes four times as long to import

    native: Any = _ctypes
    prctl = native.dlsym(native.dlopen(None), "prctl")
    if native.call_function(prctl, (option, value, 0, 0, 0)) != 0:
        raise OSError("prctl failed")


def _open_journal(path: bytes) -> None:
    """Forward datagrams sent to `path`. What has been sent there cannot be taken back."""
    import _socket

    journal = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    folder, _, name = path.rpartition(b"/")
    os.chdir(folder)  # a socket's address is short
    journal.bind(name)
    room = MAX_JOURNAL_BYTES

    def forward() -> None:
        nonlocal room
        datagram = journal.recv(65536)
        room -= len(datagram) + DATAGRAM_OVERHEAD_BYTES
        if room > 0:
            wire.send(wire.JOURNAL, datagram, flush=False)

    process.readers[journal.fileno()] = forward


def _open_relay() -> None:
    from . import relay  # slow to import, and most containers never need it

    port = relay.listen()
    wire.send(wire.PORT, wire.number(port))


def _deliver_reply(request_id: int, part: object) -> None:
    from . import relay

    relay.deliver(request_id, part)


def _open_pipe(path: bytes) -> None:
    from . import pipe  # slow to import, and only a sealed check needs it

    process.pipes.append(pipe.Pipe(path))


def _feed_pipe(data: bytes) -> None:
    for pipe in process.pipes:
        pipe.feed(data)


def _obey_while_running() -> None:
    wire.fill()
    _obey_what_has_arrived()


def _obey_what_has_arrived() -> None:
    for name, *arguments in iter(wire.take, None):
        HANDLERS[name](*arguments)


HANDLERS: "dict[str, Callable[..., None]]" = {
    "put": lay.put,
    "remove": lay.remove,
    "clear": lay.clear,
    "run": process.run,
    "collect": collect.send_changes,
    "list": collect.send_paths,
    "read": collect.send_file,
    "journal": _open_journal,
    "relay": _open_relay,
    "reply": _deliver_reply,
    "pipe": _open_pipe,
    "feed": _feed_pipe,
    "interrupt": process.interrupt,
    "sync": lambda: wire.send(wire.DONE),
}


def _set_up_process() -> None:
    if os.environ.get("CODEGENIE_FILTER_SYSCALLS"):
        from . import syscalls  # slow to import, and only Podman needs it

        syscalls.restrict()
    if sys.platform == "linux":
        if os.getpid() == 1:
            # Commands run under our uid. Being non-dumpable keeps them out of our memory and our stream.
            _prctl(PR_SET_DUMPABLE, 0)
        else:
            _prctl(PR_SET_CHILD_SUBREAPER, 1)  # orphans then come to us, as they would to PID 1
    os.umask(0o022)
    process.watch_children()
    process.readers[0] = _obey_while_running
    process.at_start.append(_obey_what_has_arrived)


def _greet() -> None:
    if os.getpid() == 1 and not localhost.serve():
        wire.send(wire.READY, b"no localhost")
    else:
        wire.send(wire.READY)


def main() -> None:
    """Greet the host, then do as it says until it hangs up."""
    _set_up_process()
    _greet()
    try:
        while True:
            name, *arguments = wire.receive()
            HANDLERS[name](*arguments)
    except (EOFError, ConnectionError):
        os._exit(0)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".encode(errors="replace")
        wire.send(wire.FAILED, reason[:1000])
        os._exit(1)
