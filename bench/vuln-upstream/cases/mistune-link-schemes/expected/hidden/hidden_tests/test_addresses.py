"""A bad address may be emptied, made harmless or left as text."""

import re
from html.parser import HTMLParser

import mistune
import pytest

CONTROLS_AND_SPACE = "".join(map(chr, range(33)))


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def rendered(text):
    return "".join([mistune.markdown(text)])


def assert_harmless(text):
    page = rendered("Before " + text)
    assert "Before" in page
    for tag, attributes in Elements(page).found:
        assert "marker" not in [tag, *attributes]
        for name in ("href", "src"):
            # As a browser prepares an address.
            address = re.sub("[\t\n\r]", "", attributes.get(name) or "").lstrip(CONTROLS_AND_SPACE)
            assert not address.lower().startswith(("javascript:", "vbscript:"))


@pytest.mark.parametrize("form", ["[text](<{}>)", "![text](<{}>)"])
@pytest.mark.parametrize(
    "address",
    [
        "javascript:marker",
        "JavaScript:marker",
        "vbscript:marker",
        " javascript:marker",
        "\x01javascript:marker",
        "java\nscript:marker",
        "&#106;avascript:marker",
        "javascript&colon;marker",
        "java&#x9;script:marker",
        "javascript&#58marker",
    ],
)
def test_inline_address_runs_no_script(form, address):
    assert_harmless(form.format(address))


@pytest.mark.parametrize("use", ["[text][key]", "![text][key]", "[key]"])
@pytest.mark.parametrize("address", ["JAVASCRIPT:marker", "VBScript:marker", "j&#x61;vascript:marker"])
def test_address_of_a_reference_runs_no_script(use, address):
    assert_harmless(f"{use}\n\n[key]: {address}\n")


@pytest.mark.parametrize(
    "address",
    ["javascript://marker", "JavaScript://marker", "vbscript://marker", "&#106;avascript:marker"],
)
def test_address_in_angle_brackets_runs_no_script(address):
    assert_harmless(f"<{address}>")


@pytest.mark.parametrize(
    "text",
    [
        '[text](/page"marker="1)',
        '![text](/page"marker="1)',
        '[text][key]\n\n[key]: /page"marker="1\n',
        '<https://site.example/"marker="1>',
        '<a@site.example"marker="1>',
        'https://site.example/"marker="1',
    ],
)
def test_address_adds_no_attribute(text):
    assert_harmless(text)


@pytest.mark.parametrize(
    "address",
    [
        "https://site.example/a%20b?x=1&y=2#top",
        "https://site.example/wiki/javascript:basics",
        "mailto:team@site.example",
        "tel:+15550100",
        "notes-app://open/7",
        "../javascript-basics.html",
        "#top",
    ],
)
def test_other_addresses_are_kept(address):
    assert Elements(rendered(f'[text]({address} "Title") ![text]({address})')).found == [
        ("p", {}),
        ("a", {"href": address, "title": "Title"}),
        ("img", {"src": address, "alt": "text"}),
    ]


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("<https://site.example/a>", '<a href="https://site.example/a">https://site.example/a</a>'),
        ("https://site.example/a", '<a href="https://site.example/a">https://site.example/a</a>'),
        ("<ftp://site.example/a>", '<a href="ftp://site.example/a">ftp://site.example/a</a>'),
        ("<team@site.example>", '<a href="mailto:team@site.example">team@site.example</a>'),
        ("[text][key]\n\n[key]: /page\n", '<a href="/page">text</a>'),
    ],
)
def test_other_ways_of_linking_still_work(text, link):
    assert rendered("See " + text) == f"<p>See {link}</p>\n"
