import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest


class Site(ThreadingTCPServer):
    """A loopback server that notes each request, and redirects it if told to. It can stand in for a proxy."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.address}"
        self.reset()

    def reset(self):
        self.redirects = {}
        self.requests = []

    def redirect(self, path, location, status=302):
        self.redirects[path] = (status, location)

    def paths(self):
        return [path for path, _ in self.requests]

    def received(self, name):
        """Return the header's value in each request so far."""
        return [headers.get(name) for _, headers in self.requests]

    def everything(self):
        return "".join(f"{path}\n{headers}" for path, headers in self.requests)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers))
        status, location = self.server.redirects.get(self.path, (200, None))
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Connection", "close")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def sites():
    with Site() as first, Site() as second:
        for site in (first, second):
            threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield first, second
        first.shutdown()
        second.shutdown()


@pytest.fixture
def home(sites):
    sites[0].reset()
    return sites[0]


@pytest.fixture
def elsewhere(sites):
    sites[1].reset()
    return sites[1]
