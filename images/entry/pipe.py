"""A socket in the container whose bytes the host carries to another container, and back."""

import os
import queue
import socket
import threading
from contextlib import suppress

from . import wire


class Pipe:
    """Serves the first program that connects. Its threads never hold up the loop that keeps the time."""

    def __init__(self, path: bytes) -> None:
        self._arriving: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._listener = socket.socket(socket.AF_UNIX)
        folder, _, name = path.rpartition(b"/")
        os.chdir(folder)  # a socket's address is short
        self._listener.bind(name)
        self._listener.listen(1)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def feed(self, data: bytes) -> None:
        """Pass on bytes from the other container. None at all mean that it has gone."""
        self._arriving.put(data)

    def close(self) -> None:
        """Wait until nothing more is sent. The command that used the pipe has ended."""
        self.feed(b"")
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._thread.join(5)

    def _serve(self) -> None:
        with suppress(OSError):
            connection, _ = self._listener.accept()
            threading.Thread(target=self._write, args=(connection,), daemon=True).start()
            for data in iter(lambda: connection.recv(wire.CHUNK), b""):
                wire.send(wire.PIPE, data)

    def _write(self, connection: socket.socket) -> None:
        with suppress(OSError):
            for data in iter(self._arriving.get, b""):
                connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
