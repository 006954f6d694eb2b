import json
import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

TIMEOUT_SECONDS = 30


class Service:
    """A client of the running service."""

    def __init__(self, port):
        self.port = port

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS))

    def readings(self, meter):
        with self.connect() as connection:
            connection.request("GET", f"/meters/{meter}")
            return json.loads(connection.getresponse().read())

    def upload(self, meter, headers, body=b"2\r\n42\r\n0\r\n\r\n"):
        """Send the header lines and the body exactly as given, and return what was stored."""
        start = f"POST /meters/{meter} HTTP/1.1\r\nHost: h\r\nConnection: close\r\n".encode()
        peer = socket.create_connection(("127.0.0.1", self.port), timeout=TIMEOUT_SECONDS)
        # A server may refuse a request by hanging up.
        with peer, suppress(ConnectionError):
            peer.sendall(start + headers + b"\r\n\r\n" + body)
            peer.recv(1)
        return self.readings(meter)

    def answers(self):
        try:
            self.readings("none")
        except ConnectionError:
            return False
        return True


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def service():
    """The real server, started as the application's README says."""
    service = Service(free_port())
    process = subprocess.Popen([os.environ["SUBJECT"], "python", "-m", "meters", str(service.port)])
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not service.answers():
            assert process.poll() is None, "the server has ended"
            assert time.monotonic() < deadline, "the server does not answer"
            time.sleep(0.05)
        yield service
    finally:
        process.kill()
        process.wait()
