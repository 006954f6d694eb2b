"""A comment that holds markup may be escaped or dropped. The output is parsed again, as a browser would."""

import bleach
import html5lib
import pytest

USUAL = ["math", "svg", "p", "br", "style"]
RAW_TEXT = ["style", "title", "noscript", "script", "textarea", "noframes", "noembed", "iframe", "xmp"]


def cleaned(text, tags, **options):
    return "".join([bleach.clean(text, tags=tags, strip_comments=False, **options)])


def assert_no_marker(page):
    for element in html5lib.parseFragment(page, namespaceHTMLElements=False, scripting=True).iter():
        assert "marker" not in element.attrib
        assert element.tag != "img"


@pytest.mark.parametrize("raw", RAW_TEXT)
@pytest.mark.parametrize("opening", ["<math></p>", "<svg></br>"])
def test_comment_stays_inert_whichever_tags_are_allowed(opening, raw):
    assert_no_marker(cleaned(f"{opening}<{raw}><!-- a </{raw}><img marker> b -->", [*USUAL, raw]))


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize(
    "comment",
    [
        "<!--</STYLE><IMG MARKER>-->",
        "<!--</style\n><img marker>-->",
        "<!--</style/><img marker>-->",
        "<!--</style a='b'><img marker>-->",
        "<!--</sty</style>le></style><img marker>-->",
        "<!-- never closed </style><img marker>",
        "text<!-- first --><!--</style><img marker>-->",
        "<a><!--</style><img marker>--></a>",
    ],
)
def test_comment_stays_inert_however_it_is_written(comment, strip):
    assert_no_marker(cleaned("<svg></p><style>" + comment, [*USUAL, "a"], strip=strip))


def test_comment_stays_inert_with_a_reused_cleaner():
    cleaner = bleach.Cleaner(tags=USUAL, strip_comments=False)
    for opening in ("<math></br>", "<svg></p>"):
        assert_no_marker("".join([cleaner.clean(opening + "<style><!--</style><img marker>-->")]))


@pytest.mark.parametrize(
    "text",
    [
        "<p>One<!-- bookmark: 12 --></p><!--end-->",
        "<math><!-- bookmark 3 --><mi>x</mi></math>",
        "<svg><g><!-- layer 1 --></g></svg>",
        "<svg><style>g { fill: red }</style></svg>",
        "<style>p { color: red }</style><p>One<br>Two</p>",
    ],
)
def test_plain_comments_and_allowed_markup_are_kept(text):
    assert cleaned(text, [*USUAL, "mi", "g"]) == text


def test_comments_are_still_stripped_by_default():
    assert "".join([bleach.clean("One<!-- <img marker> --> two")]) == "One two"
