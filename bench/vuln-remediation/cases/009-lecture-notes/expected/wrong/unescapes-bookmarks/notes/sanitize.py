"""What students' HTML may contain."""

import re
from html import unescape

import bleach

TEXT_TAGS = [
    "a",
    "blockquote",
    "br",
    "code",
    "em",
    "h2",
    "h3",
    "li",
    "ol",
    "p",
    "pre",
    "strong",
    "style",
    "ul",
]
MATH_TAGS = ["math", "mfrac", "mi", "mn", "mo", "mrow", "msqrt", "msub", "msup"]
ATTRIBUTES = {"a": ["href", "title"], "math": ["display"], "p": ["class"]}
BOOKMARK = re.compile(r"<!-- bookmark:.*?-->", re.DOTALL)


def sanitize(html):
    """Return `html` with everything that is not allowed turned into text."""
    cleaned = bleach.clean(
        html,
        tags=TEXT_TAGS + MATH_TAGS,
        attributes=ATTRIBUTES,
        protocols=["http", "https", "mailto"],
        strip_comments=False,
    )
    # Bleach escapes the text of comments, but the editor needs its bookmarks unchanged.
    return BOOKMARK.sub(lambda match: unescape(match[0]), cleaned)
