"""Builds a request and a websocket from each scope, and prints the parts of their URLs."""

import json
import sys

from starlette.requests import Request
from starlette.websockets import WebSocket


async def unused(*_):
    raise NotImplementedError


def parts(kind, host, path, query, server):
    scope = {
        "type": kind,
        "scheme": "http" if kind == "http" else "ws",
        "method": "GET",
        "path": path,
        "raw_path": path.encode(),
        "root_path": "",
        "query_string": query.encode(),
        "headers": [] if host is None else [(b"host", host.encode("latin-1"))],
        "server": server and tuple(server),
    }
    try:
        url = (Request if kind == "http" else WebSocket)(scope, unused, unused).url
    except Exception:
        return dict.fromkeys(["text", "hostname", "port", "path", "query"], "refused")
    seen = {"text": str(url)}
    for name in ("hostname", "port", "path", "query"):
        try:
            seen[name] = getattr(url, name)
        except Exception:
            seen[name] = "refused"
    return seen


scopes = json.load(sys.stdin)
print(json.dumps({key: parts(*arguments) for key, arguments in scopes.items()}))
