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
COMMENT = re.compile(r"<!--(.*?)(?:-->|$)", re.DOTALL)


def sanitize(html):
    """Return `html` with everything that is not allowed turned into text."""
    if any("</style" in comment.lower() for comment in COMMENT.findall(html)):
        raise ValueError("a comment may not end a style sheet")
    return bleach.clean(
        html,
        tags=TEXT_TAGS + MATH_TAGS,
        attributes=ATTRIBUTES,
        protocols=["http", "https", "mailto"],
        strip_comments=False,
    )
