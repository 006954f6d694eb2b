"""Either the construct or the whole style may go. What is left is read as a CSS parser would read it."""

import re

import pytest
from lxml_html_clean import Cleaner, clean_html

ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})(?:\r\n|[ \t\r\n\f])?|(.))", re.S)


def character(match):
    if match[2]:
        return match[2]
    code = int(match[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"


def assert_harmless(page):
    assert "News" in page
    read = ESCAPE.sub(character, re.sub(r"/\*.*?\*/", "", page, flags=re.S)).lower()
    for construct in ("@import", "javascript:", "vbscript:", "expression("):
        assert construct not in read


def cleaned(html):
    return "".join([Cleaner(safe_attrs_only=False).clean_html(html)])


def in_element(css):
    return f"<div><style>{css}</style><p>News</p></div>"


def in_attribute(declarations):
    return f'<p style="{declarations}">News</p>'


@pytest.mark.parametrize(
    "keyword",
    [
        "import",
        r"im\port",
        r"im\70ort",
        r"imp\6Frt",
        r"imp\06f rt",
        r"impor\000074",
        r"i\00006d port",
        "im\\70\tort",
        "im\\70\nort",
        r"IM\50 ORT",
        r"\49\6d\p\6f\72 t",
    ],
)
def test_import_goes_however_it_is_spelled(keyword):
    assert_harmless(cleaned(in_element(f'@{keyword} "https://marker.example/a.css";')))


@pytest.mark.parametrize("place", [in_attribute, lambda text: in_element(f"p {{ {text} }}")])
@pytest.mark.parametrize(
    "declaration",
    [
        r"background: url(java\73 cript:marker)",
        r"background: url(j\000061vascript:marker)",
        r"background: url('javascript\3A marker')",
        r"background: url(v\62script:marker)",
        r"width: e\78pression(marker)",
        r"width: expr\000045ssion(marker)",
    ],
)
def test_script_goes_however_it_is_spelled(place, declaration):
    assert_harmless(cleaned(place(declaration)))


def test_default_cleaner_takes_the_import_out_of_bytes():
    html = in_element(r"@impo\72t url(https://marker.example/a.css);").encode()
    assert_harmless(b"".join([clean_html(html)]).decode())


@pytest.mark.parametrize("odd", [r"\110000", r"\FFFFFF", r"\0", r"\d800"])
def test_invalid_escape_neither_raises_nor_hides_a_script(odd):
    assert "News" in cleaned(in_element(f"p {{ content: '{odd}' }}"))
    assert_harmless(cleaned(in_element(f"p {{ content: '{odd}'; width: e\\78pression(marker) }}")))


@pytest.mark.parametrize(
    "html",
    [
        in_element("p { color: red !important }"),
        in_element(r'q::before { content: "\201C" } .icon::after { content: "\f101" }'),
        in_element(r".sm\:wide, .w-1\/2, .\31 0 { width: 50% }"),
        in_element(r'@media print { p::after { content: "\a0\2014 " } }'),
        in_attribute(r"font-family: '\5b8b\4f53'; color: red"),
    ],
)
def test_harmless_css_is_unchanged(html):
    assert cleaned(html) == html
