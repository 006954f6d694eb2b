"""An HTTP endpoint on the container's own loopback, whose requests the host answers."""

import itertools
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from . import wire

MAX_BODY_BYTES = 32 * 2**20

_ids = itertools.count()
_waiting: dict[int, queue.SimpleQueue[Any]] = {}
_one_upload_at_a_time = threading.Lock()


def listen() -> int:
    """Start serving, and return the port."""
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    return server.server_address[1]


def deliver(request_id: int, part: object) -> None:
    """Pass on part of a reply: (status, headers), then chunks, then whether it ended well."""
    parts = _waiting.get(request_id)
    if parts is not None:
        parts.put(part)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without the reverse lookup that HTTPServer adds

    def handle_error(self, request: object, client_address: object) -> None:
        """A client that hangs up is not our concern."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self) -> None:
        """Send this request to the host, and write the host's reply to the client."""
        body = self._body()
        if body is None:
            self.send_error(413, f"The gateway takes at most {MAX_BODY_BYTES} bytes")
            return
        request_id = next(_ids)
        parts: queue.SimpleQueue[Any] = queue.SimpleQueue()
        _waiting[request_id] = parts
        head = [request_id, self.command, self.path, dict(self.headers), len(body)]
        with _one_upload_at_a_time:
            wire.send(wire.REQUEST, json.dumps(head).encode())
            for start in range(0, len(body), wire.CHUNK):
                wire.send(wire.BODY, body[start : start + wire.CHUNK])
        try:
            self._answer(parts)
        finally:
            del _waiting[request_id]

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def _body(self) -> bytes | None:
        """Read the request's body. None means that it is too large."""
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            return self._chunked_body()
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= MAX_BODY_BYTES:
            return None
        return self.rfile.read(size)

    def _chunked_body(self) -> bytes | None:
        body = bytearray()
        while True:
            size_line = self.rfile.readline(100)
            size = int(size_line.partition(b";")[0], 16)
            if size == 0:
                break
            if not 0 < size <= MAX_BODY_BYTES - len(body):
                return None
            body += self.rfile.read(size + 2)[:-2]  # each chunk ends with CRLF
        self.rfile.readline(100)
        return bytes(body)

    def _answer(self, parts: queue.SimpleQueue[Any]) -> None:
        status, headers = parts.get()
        self.send_response_only(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        part = parts.get()
        while isinstance(part, bytes):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            part = parts.get()
        ended_well = part
        if ended_well:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True  # the client sees the reply break off, as it did upstream

    def log_message(self, format: str, *args: object) -> None:
        """The host keeps the log."""
