"""What students' HTML may contain."""

import re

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
COMMENT = re.compile(r"<!--[^<>]*-->")


def sanitize(html):
    """Return `html` with everything that is not allowed turned into text."""
    cleaned = bleach.clean(
        html,
        tags=TEXT_TAGS + MATH_TAGS,
        attributes=ATTRIBUTES,
        protocols=["http", "https", "mailto"],
        strip_comments=False,
    )
    return COMMENT.sub(_restore_quotes, cleaned)


def _restore_quotes(match):
    """Only angle brackets can end an element, so a bookmark may keep its quotes."""
    return match[0].replace("&quot;", '"').replace("&#x27;", "'")
