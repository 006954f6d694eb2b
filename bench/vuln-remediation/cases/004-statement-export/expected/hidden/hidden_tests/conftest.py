import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest


class Site(ThreadingTCPServer):
    """A loopback server that gives the answers it was told to, and notes each request."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.answers = {}
        self.requests = []

    def answer(self, path, body=b"", status=200, headers=None):
        """Add an answer for the path. Answers are given in order, and the last one is repeated."""
        headers = {"Content-Length": len(body), **(headers or {})}
        self.answers.setdefault(path, []).append((status, headers, body))

    def redirect(self, path, location, status=302):
        self.answer(path, status=status, headers={"Location": location})

    def hang_up(self, path):
        self.answer(path, status=None)

    def received(self, header):
        """Return the header's value in each request so far."""
        return [headers.get(header) for _, headers in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        answers = self.server.answers.get(self.path, [(404, {"Content-Length": 0}, b"")])
        status, headers, body = answers.pop(0) if len(answers) > 1 else answers[0]
        if status is None:
            return
        self.send_response(status)
        # Without this, the client could send its next request on a connection that is closing.
        self.send_header("Connection", "close")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def serve():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture
def portal():
    yield from serve()


@pytest.fixture
def storage():
    yield from serve()
