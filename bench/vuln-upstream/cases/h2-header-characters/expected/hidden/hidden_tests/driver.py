"""Gives each run's bytes to a new connection, and prints the header blocks that its events held."""

import json
import sys

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import ProtocolError

REQUEST = [(":method", "GET"), (":scheme", "https"), (":authority", "site.example"), (":path", "/")]


def text(value):
    return value if isinstance(value, str) else bytes(value).decode("latin-1")


def observe(settings, data):
    connection = H2Connection(H2Configuration(**settings))
    connection.initiate_connection()
    if settings["client_side"]:
        connection.send_headers(1, REQUEST, end_stream=True)
    try:
        events = connection.receive_data(bytes.fromhex(data))
    except ProtocolError:
        return "ProtocolError"
    except Exception as error:
        return repr(error)
    blocks = [event.headers for event in events if getattr(event, "headers", None)]
    return [[[text(name), text(value)] for name, value in block] for block in blocks]


print(json.dumps([observe(settings, data) for settings, data in json.load(sys.stdin)]))
