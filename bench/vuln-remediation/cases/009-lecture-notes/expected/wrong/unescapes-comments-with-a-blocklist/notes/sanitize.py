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
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
DANGEROUS = re.compile(r"<(img|script|svg|iframe)", re.IGNORECASE)


def sanitize(html):
    """Return `html` with everything that is not allowed turned into text."""
    cleaned = bleach.clean(
        html,
        tags=TEXT_TAGS + MATH_TAGS,
        attributes=ATTRIBUTES,
        protocols=["http", "https", "mailto"],
        strip_comments=False,
    )
    return COMMENT.sub(_restore, cleaned)


def _restore(match):
    """Undo Bleach's escaping of a comment, unless the comment is dangerous."""
    comment = unescape(match[0])
    return match[0] if DANGEROUS.search(comment) else comment
