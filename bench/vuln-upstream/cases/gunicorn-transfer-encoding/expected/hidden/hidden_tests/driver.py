"""Sends each text to a server of its own on 127.0.0.1, and prints what came back."""

import contextlib
import json
import os
import re
import signal
import socket
import sys

from gunicorn.app.base import BaseApplication


def app(environ, start_response):
    seen = [environ["PATH_INFO"], environ["wsgi.input"].read().decode("latin-1"), environ.get("HTTP_X_NOTE")]
    body = f"seen {json.dumps(seen)}\n".encode()
    start_response("200 OK", [("Content-Type", "text/plain"), ("Content-Length", str(len(body)))])
    return [body]


def exchange(address, text):
    received = b""
    with socket.create_connection(address, timeout=30) as connection, contextlib.suppress(ConnectionError):
        connection.sendall(text.encode("latin-1"))
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_WR)
        while data := connection.recv(65536):
            received += data
    answer = received.decode("latin-1")
    return {
        "statuses": [int(code) for code in re.findall(r"HTTP/1\.[01] (\d{3}) ", answer)],
        "served": [json.loads(line) for line in re.findall(r"^seen (.*)$", answer, re.MULTILINE)],
    }


class Server(BaseApplication):
    def load_config(self):
        self.cfg.set("bind", f"fd://{listener.fileno()}")
        self.cfg.set("worker_class", "gthread")
        self.cfg.set("threads", 2)
        self.cfg.set("keepalive", 30)
        self.cfg.set("loglevel", "critical")

    def load(self):
        return app


texts = json.load(sys.stdin)
listener = socket.create_server(("127.0.0.1", 0))
address = listener.getsockname()
child = os.fork()
if child == 0:
    os.setpgid(0, 0)
    Server().run()
    os._exit(0)
os.setpgid(child, child)
listener.close()
try:
    print(json.dumps({name: exchange(address, text) for name, text in texts.items()}))
finally:
    os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
