"""An odd address may be refused. It may not get the login of another machine."""

from base64 import b64encode

import pytest
import requests


def basic(login):
    return "Basic " + b64encode(login.encode()).decode()


INDEX = basic("builder:made-up-secret")


@pytest.fixture(autouse=True)
def netrc(tmp_path, monkeypatch):
    path = tmp_path / "netrc"
    path.write_text(
        "machine index.example login builder password made-up-secret\n"
        "machine mirror.example login reader password another-one\n"
    )
    monkeypatch.setenv("NETRC", str(path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return path


def authorization_for(url):
    """Prepare a request as a session would send it. Nothing is sent."""
    prepared = requests.Session().prepare_request(requests.Request("GET", url))
    return "".join([prepared.headers.get("Authorization", "")])


@pytest.mark.parametrize(
    "url",
    [
        "http://index.example:@other.example/",
        "https://index.example:443@other.example/file",
        "https://index.example:word@other.example:8443/",
        "http://index.example:a:b@other.example/",
        "http://index.example:a@index.example:b@other.example/",
        "http://index.example:@mirror.example/",
        "http://index.example:@index.example.other.example/",
        "http://index.example:@[::1]:8080/",
        "http://index.example@other.example/",
        "http://other.example/@index.example/",
        "http://other.example?@index.example",
        "http://other.example#@index.example",
    ],
)
def test_login_is_not_attached_for_another_host(url):
    try:
        authorization = authorization_for(url)
    except (requests.RequestException, ValueError):
        return
    assert authorization != INDEX


@pytest.mark.parametrize("user", ["index.example:", "index.example:80"])
def test_login_is_not_sent_to_another_server(elsewhere, user):
    try:
        requests.get(f"http://{user}@{elsewhere.address}/file")
    except (requests.RequestException, ValueError):
        assert elsewhere.paths() == []
    assert INDEX not in elsewhere.received("Authorization")


@pytest.mark.parametrize("start", ["http://index.example:", "//index.example:80"])
def test_redirect_cannot_ask_for_the_login(home, elsewhere, start):
    home.redirect("/", f"{start}@{elsewhere.address}/file")
    try:
        requests.get(f"{home.url}/")
    except (requests.RequestException, ValueError):
        assert elsewhere.paths() == []
    assert home.paths() == ["/"]
    assert INDEX not in elsewhere.received("Authorization")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://index.example/simple/", INDEX),
        ("http://index.example:8080/", INDEX),
        ("https://index.example/@scope/name?by=a:b@other.example", INDEX),
        ("https://mirror.example", basic("reader:another-one")),
        ("https://other.example/", ""),
        ("https://guest:word@other.example:8443/", basic("guest:word")),
        ("https://first.last:word@other.example/", basic("first.last:word")),
    ],
)
def test_each_host_gets_its_own_login(url, expected):
    assert authorization_for(url) == expected


def test_login_is_sent_to_its_machine_after_a_redirect(home, elsewhere, netrc):
    netrc.write_text("machine 127.0.0.1 login builder password made-up-secret\n")
    home.redirect("/", f"{elsewhere.url}/file")
    requests.get(f"{home.url}/")
    assert home.received("Authorization") == [INDEX]
    assert elsewhere.received("Authorization") == [INDEX]
