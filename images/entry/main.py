"""The loop that obeys the host."""

import os
import sys

from . import collect, lay, localhost, process, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
MAX_JOURNAL_BYTES = 32 * 2**20


def _prctl(option: int, value: int) -> None:
    import ctypes

    if ctypes.CDLL(None).prctl(option, value, 0, 0, 0) != 0:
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
        room -= len(datagram) + 64
        if room > 0:
            wire.send(b"J", datagram, flush=False)

    process.readers[journal.fileno()] = forward


def _open_relay() -> None:
    from . import relay

    HANDLERS["reply"] = relay.deliver
    wire.send(b"O", wire.number(relay.listen()))


def _obey_while_running() -> None:
    wire.fill()
    while message := wire.take():
        HANDLERS[message[0]](*message[1:])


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
    "sync": lambda: wire.send(b"."),
}


def main() -> None:
    """Greet the host, then do as it says until it hangs up."""
    if sys.platform == "linux":
        # Commands run under our uid. Being non-dumpable keeps them out of our memory and our stream.
        _prctl(PR_SET_DUMPABLE, 0) if os.getpid() == 1 else _prctl(PR_SET_CHILD_SUBREAPER, 1)
    os.umask(0o022)
    process.watch_children()
    process.readers[0] = _obey_while_running
    wire.send(b"R", b"" if os.getpid() != 1 or localhost.serve() else b"no localhost")
    try:
        while True:
            name, *arguments = wire.receive()
            HANDLERS[name](*arguments)
    except (EOFError, ConnectionError):
        os._exit(0)
    except Exception as error:
        wire.send(b"!", f"{type(error).__name__}: {error}".encode(errors="replace")[:1000])
        os._exit(1)
