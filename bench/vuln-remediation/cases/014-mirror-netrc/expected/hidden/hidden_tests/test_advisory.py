from contextlib import suppress

import pytest

# Each names the private host, yet leads to the stranger.
IN_THE_LOGIN = [
    "http://localhost:@{stranger}/fw",
    "http://localhost:word@{stranger}/fw",
    "http://{vault}@{stranger}/fw",
    "http://localhost:@localhost:@{stranger}/fw",
]
IN_THE_PATH = [
    "http://{stranger}/@{vault}/fw",
    "http://{stranger}?@{vault}/fw",
    "http://{stranger}#@{vault}/fw",
]


@pytest.fixture
def attempt(fetch, stranger, folder):
    """Fetch an address that may be refused in any way, once an honest one has been shown to work."""

    def attempt(address):
        assert fetch(f"http://{stranger.host}/honest") == ["fetched"]
        (folder / "0.bin").unlink()
        with suppress(Exception):
            fetch(address)

    return attempt


def leaks(server):
    return [request.path for request in server.seen if "marker" in request.login]


@pytest.mark.parametrize("shape", IN_THE_LOGIN + IN_THE_PATH)
def test_netrc_credentials_do_not_reach_another_host(attempt, vault, stranger, shape):
    attempt(shape.format(vault=vault.host, stranger=stranger.host))

    assert leaks(stranger) == []


@pytest.mark.parametrize("shape", IN_THE_LOGIN)
def test_redirect_does_not_take_netrc_credentials_to_another_host(attempt, vault, stranger, shape):
    stranger.answers["/start"] = (302, shape.format(vault=vault.host, stranger=stranger.host))

    attempt(f"http://{stranger.host}/start")

    assert "/start" in [request.path for request in stranger.seen]
    assert leaks(stranger) == []


def test_address_without_a_port_does_not_leak_either(fetch, vault, stranger, folder, monkeypatch):
    # A test cannot listen on port 80, so a proxy stands in for both hosts.
    proxy = stranger
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    assert fetch(f"http://{vault.host}/honest") == ["fetched"]
    assert proxy.seen
    (folder / "0.bin").unlink()

    with suppress(Exception):
        fetch("http://localhost:@127.0.0.1/fw")

    receivers = {request.headers["Host"] for request in proxy.seen if "marker" in request.login}
    assert receivers <= {"localhost", vault.host}
