"""Which addresses may be fetched."""

import httpx

INTERNAL_SUFFIXES = (".internal", ".local", ".localhost")


class Refused(Exception):
    """No preview can be made for this link."""


def vetted(link) -> httpx.URL:
    """The address to fetch for a link: checked, and without its credentials."""
    url = httpx.URL(link)
    if url.scheme not in ("http", "https"):
        raise Refused("only web links have previews")
    if not url.host:
        raise Refused("no host")
    if f".{url.host}".endswith(INTERNAL_SUFFIXES):
        raise Refused("internal host")
    return url.copy_with(userinfo=b"")
