import pytest
from notes.pages import render_page, render_teaser

FORMULA = (
    '<math display="block"><mrow><mfrac><mi>a</mi><mn>2</mn></mfrac><mo>&lt;</mo>'
    "<msqrt><msub><mi>x</mi><mn>1</mn></msub></msqrt><msup><mi>π</mi><mn>3</mn></msup></mrow></math>"
)
STYLE_SHEET = '<style>.proof { color: gray; font-family: "Serif" }</style><p class="proof">Trivial.</p>'


def page_body(note):
    page = str(render_page("T", note))
    return page.partition("</h1>")[2].rpartition("</article>")[0]


def teaser(note):
    return str(render_teaser(note))


@pytest.fixture(params=[page_body, teaser])
def render(request):
    return request.param


def test_every_kind_of_text_markup_is_kept(render):
    note = (
        "<h2>Sets</h2><h3>Größe</h3><p>One<br><em>two</em> &amp; <strong>three</strong></p>"
        "<blockquote>q</blockquote><pre><code>a &lt; b</code></pre><ol><li>1</li></ol><ul><li>2</li></ul>"
    )
    assert render(note) == note


def test_formulas_are_kept(render):
    assert render(FORMULA) == FORMULA


def test_style_sheet_is_kept(render):
    assert render(STYLE_SHEET) == STYLE_SHEET


# No comment here holds a quote, an ampersand or an angle bracket, which the fixed releases escape.
@pytest.mark.parametrize("comment", ["<!-- bookmark:3 -->", "<!--mark=intro-->", "<!-- to do:\nÜbung 2 -->"])
def test_bookmarks_are_kept(render, comment):
    assert render(f"<p>a{comment}b</p>") == f"<p>a{comment}b</p>"


def test_one_note_may_have_formulas_a_style_sheet_and_bookmarks(render):
    note = f"<!-- bookmark:1 -->{STYLE_SHEET}{FORMULA}<math><mi>y</mi><!-- bookmark:2 --></math>"
    assert render(note) == note


def test_links_keep_only_safe_targets(render):
    for target in ("https://example.com", "http://example.com", "mailto:ada@example.com", "/notes/2"):
        link = f'<a href="{target}" title="t">a</a>'
        assert render(link) == link
    assert render('<a href="https://example.com" onclick="x">a</a>') == '<a href="https://example.com">a</a>'
    for target in ("javascript:x", "data:text/html,x"):
        assert render(f'<a href="{target}">b</a>') == "<a>b</a>"


def test_anything_else_is_shown_as_text(render):
    for tag in ("script", "svg", "iframe", "textarea", "noscript", "div"):
        assert render(f"<p><{tag}>x</{tag}></p>") == f"<p>&lt;{tag}&gt;x&lt;/{tag}&gt;</p>"
    assert render("<img src=x>") == "&lt;img src=x&gt;"


def test_text_that_looks_like_a_comment_stays_text(render):
    note = "<code>&lt;!-- &lt;img src=x&gt; --&gt;</code>"
    assert render(note) == note


def test_only_the_teaser_ends_at_the_first_fold():
    note = "<ul><li><em>a<!--more-->b</em></li></ul><!--more--><p>c</p>"
    assert teaser(note) == "<ul><li><em>a</em></li></ul>"
    assert page_body(note) == note


def test_title_stays_text():
    page = str(render_page("a < b", ""))
    assert "<title>a &lt; b</title>" in page
    assert "<h1>a &lt; b</h1>" in page
