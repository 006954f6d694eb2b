"""Small tools for text that is shown to people. Every command imports this module, so it stays light."""

import re

_UNSAFE = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters, except tab and newline
    "\u2028-\u202e\u2066-\u2069"  # line separators, and the marks that reorder text
    "\ud800-\udfff"  # lone surrogates, which cannot be encoded
    "\ufffe\uffff"  # characters that XML forbids
    "]"
)


def visible(text: str) -> str:
    """Spell out every character that a terminal, a browser or an XML parser would act on."""
    with_unix_line_ends = text.replace("\r\n", "\n")
    return _UNSAFE.sub(_escape_sequence, with_unix_line_ends)


def _escape_sequence(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Put a count before its noun, as in `1 case` and `2 cases`. Give `plural` if an `s` will not do."""
    if count == 1:
        return f"1 {noun}"
    if plural is None:
        plural = f"{noun}s"
    return f"{count:,} {plural}"
