from typing import NamedTuple
from urllib.parse import urlencode
from wsgiref.util import setup_testing_defaults

import pytest
from statements.web import create_app


class Reply(NamedTuple):
    status: int
    body: bytes
    content_type: str | None


class Client:
    def __init__(self, root):
        self._app = create_app(root)

    def call(self, method, path, customer="acme", **query):
        environ = {
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": urlencode(query),
            "HTTP_X_CUSTOMER": customer,
        }
        setup_testing_defaults(environ)
        started = []
        chunks = self._app(environ, lambda *arguments: started.append(arguments))
        body = b"".join(chunks)
        status, headers = started[-1][:2]
        content_type = {name.lower(): value for name, value in headers}.get("content-type")
        return Reply(int(status[:3]), body, content_type)

    def download(self, name, customer="acme"):
        return self.call("GET", "/document", customer, name=name)

    def discard(self, name, customer="acme"):
        return self.call("DELETE", "/document", customer, name=name)


@pytest.fixture
def serve():
    """Gives a client of the application for an archive's folder."""
    return Client
