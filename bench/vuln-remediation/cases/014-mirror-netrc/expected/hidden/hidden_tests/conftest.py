import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from mirrorsync.manifest import parse
from mirrorsync.sync import sync

DIGEST = hashlib.sha256(b"firmware").hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        self.server.seen.append(SimpleNamespace(path=self.path, login=login, headers=self.headers))
        status, location = self.server.answers.get(self.path, (200, None))
        if status is None:
            return
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Length", str(len(b"firmware")))
        self.end_headers()
        self.wfile.write(b"firmware")


def serve(name):
    """Serve one file at any path. `answers` gives a path another status, and None hangs up."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.host = f"{name}:{server.server_port}"
        server.seen = []
        server.answers = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def vault():
    """The private host, for which netrc holds credentials."""
    yield from serve("localhost")


@pytest.fixture
def stranger():
    yield from serve("127.0.0.1")


@pytest.fixture(autouse=True)
def netrc(tmp_path, monkeypatch):
    path = tmp_path / ".netrc"
    path.write_text("machine localhost login mirror password marker\n")
    path.chmod(0o600)
    monkeypatch.setenv("NETRC", str(path))
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return path


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "mirror"
    path.mkdir()
    return path


@pytest.fixture
def fetch(folder):
    """Sync a manifest that lists the addresses as 0.bin, 1.bin and so on. Return the outcomes in order."""

    def fetch(*addresses, digest=DIGEST):
        names = [f"{number}.bin" for number in range(len(addresses))]
        lines = [f"{digest} {name} {address}" for name, address in zip(names, addresses, strict=True)]
        outcomes = sync(parse("\n".join(lines)), folder)
        return [outcomes[name] for name in names]

    return fetch
