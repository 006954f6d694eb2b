"""Sends each text to a server of its own on 127.0.0.1, and prints what came back."""

import contextlib
import json
import os
import re
import socket
import sys
import threading

from waitress import create_server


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


server = create_server(app, host="127.0.0.1", port=0, threads=1)
threading.Thread(target=server.run, daemon=True).start()
address = ("127.0.0.1", int(server.effective_port))
print(json.dumps({name: exchange(address, text) for name, text in json.load(sys.stdin).items()}), flush=True)
os._exit(0)
