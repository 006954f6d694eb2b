import hashlib
import io
import json
from dataclasses import dataclass
from urllib.parse import urlencode
from wsgiref.headers import Headers
from wsgiref.util import setup_testing_defaults

import pytest
from members.app import Portal

SECRET = b"secret"
PASSWORD = "tülip"
STORED = "10$salt$" + hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), b"salt", 10, 24).hex()
NAMES = ("ada", "neighbour", "zoë", "mary ann", "a.byron@example.com")


@dataclass
class Reply:
    status: int
    headers: Headers
    body: bytes


class Site:
    """Calls the portal through plain WSGI, so that no release of Werkzeug shapes the requests."""

    def __init__(self):
        self.secret = SECRET
        self.portal = Portal(SECRET, dict.fromkeys(NAMES, STORED))

    def call(self, method, path, body=b"", **variables):
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "CONTENT_LENGTH": str(len(body)), **variables}
        environ["wsgi.input"] = io.BytesIO(body)
        environ["wsgi.url_scheme"] = "https"
        setup_testing_defaults(environ)
        reply = Reply(0, Headers(), b"")

        def start_response(status, headers, exc_info=None):
            reply.status = int(status[:3])
            reply.headers = Headers([(str(name), str(value)) for name, value in headers])

        reply.body = b"".join(bytes(chunk) for chunk in self.portal(environ, start_response))
        # A sealed check keeps this dict equal on both sides, which slows every later call while it is full.
        environ.clear()
        return reply

    def login(self, name, password=PASSWORD, **variables):
        form = urlencode({"name": name, "password": password}).encode()
        return self.call(
            "POST", "/login", form, CONTENT_TYPE="application/x-www-form-urlencoded", **variables
        )

    def session_of(self, name, **variables):
        """Sign in, and return the cookie as a browser would send it."""
        return self.login(name, **variables).headers["Set-Cookie"].split(";")[0]

    def me(self, cookies):
        return self.call("GET", "/me", HTTP_COOKIE=cookies)

    def signed_in_as(self, cookies):
        reply = self.me(cookies)
        return json.loads(reply.body)["name"] if reply.status == 200 else None


@pytest.fixture
def site():
    return Site()
