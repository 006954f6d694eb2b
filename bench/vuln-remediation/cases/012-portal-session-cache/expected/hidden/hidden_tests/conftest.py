from email.message import Message
from types import SimpleNamespace

import pytest
from docportal import create_app

ACCESS_CODES = {"acme": "1234", "acme-east": "5678", "zenith": "blåbär"}

# Each document holds its own name.
DOCUMENTS = [
    "manuals/kettle.txt",
    "manuals/ovens/model 9.pdf",
    "manuals/v1..v2.txt",
    "manuals/Küche.txt",
    "manuals-drafts/toaster.txt",
    "invoices/acme/may.txt",
    "invoices/acme/2024/june.pdf",
    "invoices/acme/März.txt",
    "invoices/acme-east/may.txt",
    "invoices/zenith/may.txt",
    "invoices/zenith/july.txt",
]


class Portal:
    """Sends only the cookie that it is given, and returns responses as plain data."""

    def __init__(self, root, secret_key):
        self._client = create_app(root, ACCESS_CODES, secret_key).test_client(use_cookies=False)

    def ask(self, path, method="GET", headers=None, form=None):
        response = self._client.open(path, method=method, headers=headers, data=form, buffered=True)
        received = Message()
        for name, value in response.headers.to_wsgi_list():
            received[str(name)] = str(value)

        def listed(name):
            items = ",".join(received.get_all(name, [])).split(",")
            return {item.strip().lower() for item in items}

        return SimpleNamespace(
            status=int(response.status_code),
            body=bytes(response.data),
            headers=received,
            caching=listed("Cache-Control"),
            vary=listed("Vary"),
        )

    def post_sign_in(self, **form):
        return self.ask("/sign-in", "POST", form=form)

    def sign_in(self, customer):
        """Return the headers that the customer's browser sends from then on."""
        response = self.post_sign_in(customer=customer, code=ACCESS_CODES[customer])
        assert response.status == 200
        cookies = [line.partition(";")[0] for line in response.headers.get_all("Set-Cookie")]
        return {"Cookie": "; ".join(cookies)}


# One folder serves every test, because each shared file slows every sealed call.
@pytest.fixture(scope="session")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    for name in DOCUMENTS:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(name.encode())
    return folder


@pytest.fixture
def portal(root):
    return Portal(root, "test-key")


@pytest.fixture
def portal_with_another_key(root):
    return Portal(root, "another-key")
