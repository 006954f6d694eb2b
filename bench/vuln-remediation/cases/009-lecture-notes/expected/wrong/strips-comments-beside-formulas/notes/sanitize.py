"""What students' HTML may contain."""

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


def sanitize(html):
    """Return `html` with everything that is not allowed turned into text."""
    return bleach.clean(
        html,
        tags=TEXT_TAGS + MATH_TAGS,
        attributes=ATTRIBUTES,
        protocols=["http", "https", "mailto"],
        strip_comments="<math" in html.lower(),
    )
