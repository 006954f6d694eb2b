"""The WSGI application."""

import json
import re

ROUTE = re.compile(r"/meters/([\w-]+)")


def make_app(store):
    """Return a WSGI application over `store`."""

    def app(environ, start_response):
        status, payload = _answer(store, environ)
        body = json.dumps(payload).encode()
        start_response(status, [("Content-Type", "application/json"), ("Content-Length", str(len(body)))])
        return [body]

    return app


def _answer(store, environ):
    if not all(value.isascii() for name, value in environ.items() if name.startswith("HTTP_")):
        return "400 Bad Request", {"error": "invalid header"}
    route = ROUTE.fullmatch(environ["PATH_INFO"])
    if route is None:
        return "404 Not Found", {"error": "no such path"}
    if environ["REQUEST_METHOD"] == "GET":
        return "200 OK", store.readings(route[1])
    if environ["REQUEST_METHOD"] != "POST":
        return "405 Method Not Allowed", {"error": "use GET or POST"}
    body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    try:
        readings = [int(line) for line in body.split()]
    except ValueError:
        return "400 Bad Request", {"error": "readings are whole numbers"}
    store.add(route[1], readings)
    return "201 Created", {"stored": len(readings)}
