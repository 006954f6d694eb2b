import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hookrelay.delivery import Relay
from hookrelay.endpoints import Endpoint


class Handler(BaseHTTPRequestHandler):
    """Answers with each of the server's statuses in turn, then with 200. For None, it hangs up."""

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        server.seen.append(request)
        status = server.statuses.pop(0) if server.statuses else 200
        if status is None:
            return
        self.send_response(status)
        for name, value in server.reply_headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(server.reply)))
        self.end_headers()
        self.wfile.write(server.reply)

    do_GET = do_HEAD = do_POST


@contextmanager
def listening(reply):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/hooks"
        server.seen = []
        server.statuses = []
        server.reply = reply
        server.reply_headers = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def receiver():
    with listening(b"noted") as server:
        yield server


@pytest.fixture
def elsewhere():
    with listening(b"for staff only") as server:
        yield server


@pytest.fixture(params=["deliver", "probe"])
def send(request):
    """Send to an address through one relay, in each of its two ways."""
    relay = Relay()

    def deliver(url):
        return relay.deliver(Endpoint(url, "s3cret"), "order.paid", {})

    def probe(url):
        return relay.probe(Endpoint(url, "s3cret"))

    return deliver if request.param == "deliver" else probe
