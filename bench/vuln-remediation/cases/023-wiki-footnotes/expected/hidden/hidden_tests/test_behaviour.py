from html import unescape
from urllib.parse import unquote

import pytest
from fieldnotes.pages import page


def test_named_footnote_links_both_ways():
    html = page("Owls", "At dusk.[^survey]\n\n[^survey]: Counted in *April*.")
    for part in (
        'id="fnref-survey"',
        'href="#fn-survey"',
        'id="fn-survey"',
        'href="#fnref-survey"',
        "<em>April</em>",
    ):
        assert part in html


@pytest.mark.parametrize(
    "keys",
    [("spring survey", "autumn survey"), ("o'neil & co", "p. 12"), ("梟", "鷹"), ("1.1", "11")],
    ids=["spaces", "punctuation", "japanese", "numbers"],
)
def test_footnotes_with_ordinary_keys_stay_apart(tags_in, keys):
    first, second = keys
    html = page("Owls", f"Dusk.[^{first}] Dawn.[^{second}]\n\n[^{first}]: Heard.\n\n[^{second}]: Seen.")
    attributes = [found for _, found in tags_in(html)]
    anchors = {"#" + unquote(found["id"]) for found in attributes if "id" in found}
    links = {unquote(found["href"]) for found in attributes if "href" in found}
    assert len(anchors) == 4
    assert links == anchors
    assert html.index("Heard.") < html.index("Seen.")


def test_footnote_key_ignores_letter_case():
    html = page("Owls", "At dusk.[^Survey]\n\n[^survey]: Counted in April.")
    assert 'href="#fn-survey"' in html
    assert "Counted in April." in html


def test_link_label_ignores_letter_case():
    html = page("Owls", "See the [Marsh].\n\n[marsh]: https://example.org/Marsh")
    assert '<a href="https://example.org/Marsh">Marsh</a>' in html


def test_footnote_that_ends_in_a_list_links_back():
    html = page("Owls", "At dusk.[^1]\n\n[^1]: Seen at:\n\n    - the marsh\n    - the barn\n")
    assert "<li>the barn</li>" in html
    assert 'href="#fnref-1"' in html


def test_contents_list_the_headings():
    html = page("Owls", "## Calls\n\n## Nests & eggs")
    assert '<li><a href="#calls">Calls</a></li><li><a href="#nests-eggs">Nests &amp; eggs</a></li>' in html


def test_page_holds_nothing_of_the_page_before():
    page("Owls", "## Calls\n\n## Nests\n\nAt dusk.[^1]\n\n[^1]: Spring survey.")
    assert page("Bats", "At night.") == (
        "<!doctype html>\n<title>Bats</title>\n<main>\n<p>At night.</p>\n</main>\n"
    )


def test_tables_and_links_are_rendered():
    html = page("Owls", "site | count\n--- | ---\n[Marsh](https://example.org/m) | 3\n")
    assert '<td><a href="https://example.org/m">Marsh</a></td>' in html


def test_quotes_in_prose_survive():
    html = unescape(page("Owls", 'It says "hoo".[^1]\n\n[^1]: Or "twit", in C:\\logs.'))
    assert 'It says "hoo".' in html
    assert 'Or "twit", in C:\\logs.' in html


def test_code_that_looks_like_a_footnote_is_left_alone():
    pattern = r'"[^"\\]*"'
    assert f"<code>{pattern}</code>" in unescape(page("Owls", f"Search for `{pattern}`."))
    assert f"<code>{pattern}\n</code>" in unescape(page("Owls", f"```\n{pattern}\n```"))


def test_inline_html_stays_text():
    assert "A &lt;b&gt;bold&lt;/b&gt; claim." in page("Owls", "A <b>bold</b> claim.")
    assert "A &lt;b&gt;bold&lt;/b&gt; claim." in page("Owls", "Dusk.[^1]\n\n[^1]: A <b>bold</b> claim.")
    assert "<title>&lt;b&gt;</title>" in page("<b>", "Dusk.")


def test_script_link_is_dropped():
    html = page("Owls", "[Hoot](javascript:hoot)")
    assert "Hoot" in html
    assert "javascript:" not in html
