"""A malformed request may be refused. Its host and its path may not run into each other."""

import pytest

SERVER = ("server.example", 80)
KINDS = {"http": "http", "websocket": "ws"}
ODD_HOSTS = [
    "app.example/marker",
    "app.example/marker?",
    "app.example/marker#",
    "app.example?marker",
    "app.example#",
    "app.example:8000/marker?",
    "[::1]/marker?",
    "/marker",
]
ODD_PATHS = ["@other.example/admin", ".other.example/admin", ":8443/admin", "marker", "//other.example/admin"]
ORDINARY = [
    ("app.example", SERVER, "app.example"),
    ("app.example:8000", SERVER, "app.example:8000"),
    ("Shop-2.App.example", SERVER, "Shop-2.App.example"),
    ("localhost", SERVER, "localhost"),
    ("127.0.0.1:8000", SERVER, "127.0.0.1:8000"),
    ("[::1]", SERVER, "[::1]"),
    ("[2001:db8::1]:8000", SERVER, "[2001:db8::1]:8000"),
    ("app.example", None, "app.example"),
    (None, SERVER, "server.example"),
    (None, ("server.example", 8000), "server.example:8000"),
]


@pytest.fixture(scope="module")
def seen(observe):
    scopes = [
        *((host, "/admin", "page=2", server) for host in ODD_HOSTS for server in (SERVER, None)),
        *((host, path, "", SERVER) for path in ODD_PATHS for host in ("app.example", None)),
        *((host, "/users/@me:1", "page=2", server) for host, server, _ in ORDINARY),
        (None, "/admin", "page=2", None),
    ]
    found = observe({repr((kind, *scope)): (kind, *scope) for kind in KINDS for scope in scopes})
    return lambda *arguments: found[repr(arguments)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("host", ODD_HOSTS)
def test_host_header_does_not_change_the_path_or_the_query(seen, host, kind):
    for server in (SERVER, None):
        url = seen(kind, host, "/admin", "page=2", server)
        assert url["path"] in ("/admin", "refused")
        assert url["query"] in ("page=2", "refused")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("host", ["app.example", None])
@pytest.mark.parametrize("path", ODD_PATHS)
def test_path_does_not_change_the_host_or_the_port(seen, path, host, kind):
    url = seen(kind, host, path, "", SERVER)
    assert url["hostname"] in (host or "server.example", "server.example", "refused")
    assert url["port"] in (None, 80, "refused")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("host", "server", "authority"), ORDINARY)
def test_ordinary_request_gives_the_same_url(seen, host, server, authority, kind):
    url = seen(kind, host, "/users/@me:1", "page=2", server)
    assert url["text"] == f"{KINDS[kind]}://{authority}/users/@me:1?page=2"


def test_request_with_no_host_at_all_gives_a_relative_url(seen):
    assert seen("http", None, "/admin", "page=2", None)["text"] == "/admin?page=2"
