"""A label may be written in any harmless way. It may not put `marker` on the page as markup."""

from html.parser import HTMLParser
from urllib.parse import unquote

import mistune
import pytest


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def by_function(text):
    return "".join([mistune.markdown(text, escape=True)])


def by_parser(text):
    return "".join([mistune.Markdown(renderer=mistune.Renderer(escape=True)).render(text)])


@pytest.mark.parametrize("render", [by_function, by_parser])
@pytest.mark.parametrize("note", ["A note.", "Steps:\n\n    - one\n    - two"], ids=["paragraph", "list"])
@pytest.mark.parametrize(
    "label",
    [
        'n" marker="1',
        'n"marker="1',
        'n"/marker/"',
        'n"\nmarker="1',
        'N"" MARKER="1',
        'n&quot;" marker="1',
        "n' marker='1",
        'n"><marker>',
    ],
)
def test_label_adds_no_markup(label, note, render):
    page = render(f"Claim[^{label}] stands.\n\n[^{label}]: {note}\n")
    assert "stands." in page
    for tag, attributes in Elements(page).found:
        assert "marker" not in [tag, *attributes]


@pytest.mark.parametrize(
    "labels",
    [('the "old" rule', "the old rule"), ("author's note", "q&a"), ("see p. 4", "café")],
)
def test_footnotes_with_punctuation_link_to_their_own_note_and_back(labels):
    first, second = labels
    page = by_function(f"A[^{first}] B[^{second}]\n\n[^{first}]: One.\n\n[^{second}]: Two.\n")
    elements = Elements(page).found
    references = [attributes["id"] for tag, attributes in elements if tag == "sup"]
    notes = [attributes["id"] for tag, attributes in elements if tag == "li"]
    links = [attributes["href"] for tag, attributes in elements if tag == "a"]
    assert len(set(references)) == len(set(notes)) == 2
    assert len(links) == 4
    for link, target in zip(links, notes + references, strict=True):
        assert "#" + target in (link, unquote(link))
    assert page.index("One.") < page.index("Two.")


@pytest.mark.parametrize(("used", "defined"), [("src-1", "src-1"), ("SRC-1", "src-1"), ("src-1", "Src-1")])
def test_ordinary_footnote_is_unchanged_in_any_case(used, defined):
    assert by_function(f"Claim[^{used}]\n\n[^{defined}]: A note.\n") == (
        '<p>Claim<sup class="footnote-ref" id="fnref-src-1"><a href="#fn-src-1">1</a></sup></p>\n'
        '<div class="footnotes">\n<hr>\n<ol><li id="fn-src-1">'
        '<p>A note.<a href="#fnref-src-1" class="footnote">&#8617;</a></p></li>\n</ol>\n</div>\n'
    )


@pytest.mark.parametrize(("used", "defined"), [("Home", "home"), ('The "Guide"', 'the "guide"')])
def test_reference_links_still_resolve(used, defined):
    page = by_function(f"[read][{used}]\n\n[{defined}]: https://wiki.example/\n")
    assert page == '<p><a href="https://wiki.example/">read</a></p>\n'
