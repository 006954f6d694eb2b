"""A location without a scheme may be refused or become a path. It may not lead to another host."""

import re
from urllib.parse import urljoin, urlsplit

import pytest

PAGE = "https://app.example/account/login"
WAYS = ["response", "header list", "conditional", "found", "see other"]
WITHOUT_SCHEME = [
    "//other.example/page",
    "//other.example",
    "//app.example@other.example/",
    "///other.example/page",
    "/\\other.example/page",
    "/\t/other.example/page",
    "/\n/other.example/page",
    "/\r/other.example/page",
    "\t//other.example/page",
    " //other.example/page",
    "\x01//other.example/page",
    "\x1f /\t/other.example/page",
]
ORDINARY = {
    "/orders?page=2#top": "https://app.example/orders?page=2#top",
    "settings": "https://app.example/account/settings",
    "../help/": "https://app.example/help/",
    "?again=1": "https://app.example/account/login?again=1",
    "/": "https://app.example/",
    "/files//a%20b": "https://app.example/files//a%20b",
    "/go?to=//other.example/": "https://app.example/go?to=//other.example/",
    "https://partner.example/welcome?a=1": "https://partner.example/welcome?a=1",
    "http://partner.example:8080/": "http://partner.example:8080/",
}


def host_for_a_browser(location):
    cleaned = re.sub(r"^[\x00-\x20]+|[\t\r\n]", "", location).replace("\\", "/")
    return urlsplit(urljoin(PAGE, re.sub(r"^(https?:)?/{3,}", r"\1//", cleaned))).hostname


@pytest.fixture(scope="module")
def seen(observe):
    return observe([*WITHOUT_SCHEME, *ORDINARY])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("location", WITHOUT_SCHEME)
def test_location_without_a_scheme_stays_on_the_host(seen, location, way):
    assert [host_for_a_browser(sent) for sent in seen[location][way]] in ([], ["app.example"])


@pytest.mark.parametrize("location", ORDINARY)
def test_ordinary_location_resolves_as_before(seen, location):
    assert seen[location] == {way: [ORDINARY[location]] for way in WAYS}
