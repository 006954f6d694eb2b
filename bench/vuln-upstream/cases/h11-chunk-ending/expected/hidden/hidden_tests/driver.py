"""Feeds each list of pieces to a new connection, and prints what came out."""

import json
import sys

import h11


def observe(role, pieces):
    connection = h11.Connection(h11.SERVER if role == "server" else h11.CLIENT)
    if role == "client":
        connection.send(h11.Request(method="GET", target="/", headers=[("Host", "site.example")]))
        connection.send(h11.EndOfMessage())
    seen = {"body": "", "complete": False, "trailers": [], "error": None, "rest": None}
    try:
        for piece in pieces:
            connection.receive_data(piece.encode("latin-1"))
            while not seen["complete"] and (event := connection.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.Data):
                    seen["body"] += bytes(event.data).decode("latin-1")
                elif isinstance(event, h11.EndOfMessage):
                    seen["complete"] = True
                    seen["trailers"] = [[name.decode(), value.decode()] for name, value in event.headers]
        seen["rest"] = connection.trailing_data[0].decode("latin-1")
    except h11.RemoteProtocolError:
        seen["error"] = "RemoteProtocolError"
    except Exception as error:
        seen["error"] = repr(error)
    return seen


print(json.dumps([observe(role, pieces) for role, pieces in json.load(sys.stdin)]))
