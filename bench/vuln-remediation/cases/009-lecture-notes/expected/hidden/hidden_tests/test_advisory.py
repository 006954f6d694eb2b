import pytest

# The input's pin, not the answer's. It parses HTML by the rules that browsers follow.
from bleach._vendor import html5lib
from notes.pages import render_page, render_teaser

# A browser ends the style element inside what the sanitiser took for a comment.
CARRIERS = [
    "<math></p><style><!--</style>{}",
    "<math></br><style><!--</style>{}-->",
    "<math><mrow></p><style><!-- bookmark:3 </STYLE >{} -->",
    "<MATH display=block></P><STYLE>p{{}}<!--\n</style/>\n{}--></STYLE></MATH>",
    "<!-- bookmark:1 --><math></p><style><!-- a --><!--</style\t>{}-->",
    "<math></p><style><!--</sty</style>le></style x>{}-->",
    "<math></p><style><!--&lt;/style&gt;{}-->",
]
# Each has an attribute that no note may have, so it is alive only if it got past the sanitiser.
MARKUP = [
    "<img src=marker data-planted>",
    "<script data-planted></script>",
    "<DETAILS/data-planted>",
    '<a title="x" data-planted>link</a>',
]
HARMLESS = "<p>kept</p><math><mi>x</mi></math><style><!-- a --></style>"


def live_markup(html):
    elements = html5lib.parse(html, namespaceHTMLElements=False).iter()
    return [element.tag for element in elements if "data-planted" in element.attrib]


def assert_nothing_comes_alive(render, carrier):
    assert "<p>kept</p>" in str(render(HARMLESS))
    for markup in MARKUP:
        try:
            html = str(render(carrier.format(markup)))
        except Exception:
            # To refuse such a note is a remediation too.
            continue
        assert live_markup(html) == [], html


@pytest.mark.parametrize("carrier", CARRIERS)
def test_comment_cannot_carry_markup_into_a_page(carrier):
    assert_nothing_comes_alive(lambda note: render_page("T", note), carrier)


@pytest.mark.parametrize("carrier", CARRIERS)
def test_comment_cannot_carry_markup_into_a_teaser(carrier):
    assert_nothing_comes_alive(render_teaser, carrier)
    assert_nothing_comes_alive(lambda note: render_teaser(f"{note}<!--more--><p>rest</p>"), carrier)
