from types import SimpleNamespace

import pytest
from labelprint import create_app


class Printer:
    """Sends a page's requests, and returns responses as plain data."""

    def __init__(self, console):
        self.console = console
        self._client = create_app(console).test_client()

    def ask(self, method, path, origin, headers=None, json=None):
        headers = {"Origin": origin} | (headers or {})
        response = self._client.open(path, method=method, headers=headers, json=json)
        received = [(str(name).lower(), str(value)) for name, value in response.headers.to_wsgi_list()]

        def listed(wanted):
            lines = [value for name, value in received if name == wanted.lower()]
            return [item.strip() for line in lines for item in line.split(",")]

        return SimpleNamespace(
            status=int(response.status_code),
            body=bytes(response.data),
            listed=listed,
            readable=listed("Access-Control-Allow-Origin") in (["*"], [origin]),
        )

    def preflight(self, method, path, origin, headers=None):
        headers = {"Access-Control-Request-Method": method} | (headers or {})
        return self.ask("OPTIONS", path, origin, headers)


@pytest.fixture
def printer():
    return Printer("http://console.example")


@pytest.fixture
def other_printer():
    return Printer("https://dispatch.example:8443")
