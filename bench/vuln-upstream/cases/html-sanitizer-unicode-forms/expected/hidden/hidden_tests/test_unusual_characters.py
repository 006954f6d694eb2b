"""Unusual characters may be kept, escaped or dropped. They may not become markup that is not allowed."""

from html.parser import HTMLParser

import pytest
from html_sanitizer import Sanitizer

ALLOWED = {"p": set(), "strong": set(), "a": {"href", "name", "target", "title", "rel"}}


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def sanitized(html, typographic=False):
    return "".join([Sanitizer({"keep_typographic_whitespace": typographic}).sanitize(html)])


def assert_only_allowed_markup(page):
    assert "Before" in page
    for tag, attributes in Elements(page).found:
        assert tag in ALLOWED
        assert set(attributes) <= ALLOWED[tag]


@pytest.mark.parametrize("place", ["Before {}", "<p>Before <strong>bold</strong> {} after</p>"])
@pytest.mark.parametrize(
    "text",
    [
        "\uff1cimg marker\uff1e",
        "\ufe64img marker\ufe65",
        "\uff1c\uff49\uff4d\uff47 marker\ufe65",
        "&#xff1c;img marker&#xff1e;",
        "&#65124;img marker&#65125;",
        "\uff06#xff1c;img marker\uff06#xff1e;",
    ],
)
def test_lookalike_brackets_give_no_element(place, text):
    assert_only_allowed_markup(sanitized(place.format(text)))


@pytest.mark.parametrize("quote", ["\uff02", "&#xff02;", "&#65282;"])
def test_lookalike_quotation_marks_give_no_attribute(quote):
    assert_only_allowed_markup(sanitized(f'Before <a href="/a" title="t{quote} marker={quote}1">link</a>'))


@pytest.mark.parametrize("typographic", [False, True])
@pytest.mark.parametrize("mark", ["\u0338", "&#x338;"])
def test_combining_mark_does_not_draw_text_into_a_tag(mark, typographic):
    html = f'Before <a href="/a">{mark} marker=1 link</a> after'
    assert_only_allowed_markup(sanitized(html, typographic))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>o\ufb03ce \uff21\uff11</p>", "<p>office A1</p>"),
        ("<p>cafe\u0301 <strong>\ufb01ne</strong> \ufb02at</p>", "<p>caf\xe9 <strong>fine</strong> flat</p>"),
        ('<a href="/a" title="\ufb01le">link</a>', '<a href="/a" title="file">link</a>'),
        ("<p>日本語 Ελλάδα</p>", "<p>日本語 Ελλάδα</p>"),
        ("<p>1 &lt; 2 &amp; &lt;img&gt;</p>", "<p>1 &lt; 2 &amp; &lt;img&gt;</p>"),
    ],
)
def test_text_is_still_tidied_by_default(html, expected):
    assert sanitized(html) == expected


def test_typographic_setting_still_composes_accents_and_keeps_the_rest():
    assert sanitized("<p>cafe\u0301\u2009\ufb01ne</p>", typographic=True) == "<p>caf\xe9\u2009\ufb01ne</p>"
