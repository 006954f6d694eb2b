import httpx
import pytest
from unfurl.preview import Previewer


class Web:
    """Stands in for the network. Any address that has no answer of its own has a page titled "Story"."""

    def __init__(self):
        self.answers = {}
        self.hosts = []
        self.addresses = []
        self.authorizations = []

    def serve(self, address, status=200, content=b"", headers=None):
        self.answers[address] = (status, content, headers)

    def redirect(self, address, location, status=302):
        self.serve(address, status, headers={"location": location})

    def answer(self, request):
        host = str(request.url.host)
        address = str(request.url)
        self.hosts.append(host)
        self.addresses.append(address)
        self.authorizations.append(request.headers.get("authorization"))
        if not host:
            return httpx.Response(502)
        status, content, headers = self.answers.get(address, (200, b"<title>Story</title>", None))
        return httpx.Response(status, content=content, headers=headers)


@pytest.fixture
def web():
    return Web()


@pytest.fixture
def previewer(web):
    return Previewer(httpx.MockTransport(lambda request: web.answer(request)))
