from contextlib import suppress

import pytest

# None of these names a host that httpx can parse.
MALFORMED_AUTHORITIES = [
    "user:pw@[not-an-address]",
    "[x]",
    "[::1",
    "",
    "user@",
    ":80",
    "news.example.org:port",
    "news.example.org:999999",
    "news example.org",
    "a@b@news.example.org",
    "999.1.1.1",
]


def try_to_preview(previewer, link):
    # Any way of refusing the link is a valid remediation.
    with suppress(Exception):
        previewer.card(link)


@pytest.mark.parametrize("authority", MALFORMED_AUTHORITIES)
def test_path_does_not_become_the_host(previewer, web, authority):
    try_to_preview(previewer, f"http://{authority}//wiki.internal/secrets")
    try_to_preview(previewer, f"https://{authority}//printer.local:631/status")
    assert not {"wiki.internal", "printer.local"} & set(web.hosts)

    assert previewer.card("http://user:pw@news.example.org/secrets")["title"] == "Story"
    assert "http://news.example.org/secrets" in web.addresses


def test_path_of_a_redirect_does_not_become_the_host(previewer, web):
    web.redirect("https://go.example.org/short", "http://user@//wiki.internal/secrets")
    try_to_preview(previewer, "https://go.example.org/short")
    assert "go.example.org" in web.hosts
    assert "wiki.internal" not in web.hosts
