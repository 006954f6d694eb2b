"""Fetching what a card needs."""

from contextlib import suppress

import charset_normalizer
import httpx
from unfurl.page import title_of
from unfurl.policy import Refused, vetted

ICON_SERVICE = "https://icons.example.net/lookup"
MAX_HOPS = 5


def _text(page):
    if page.charset_encoding:
        with suppress(LookupError):
            return page.content.decode(page.charset_encoding, "replace")
    with suppress(UnicodeDecodeError):
        return page.content.decode("utf-8")
    encoding = charset_normalizer.detect(page.content)["encoding"]
    return page.content.decode(encoding or "utf-8", "replace")


class Previewer:
    def __init__(self, transport=None):
        self._client = httpx.Client(transport=transport, timeout=3, trust_env=False)

    def card(self, link: str) -> dict:
        """The final address, title and icon of a link. Raises Refused."""
        try:
            page = self._page(link)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Refused(str(error)) from error
        return {"url": str(page.url), "title": title_of(_text(page)), "icon": self._icon(page.url.host)}

    def _page(self, link):
        # Redirects are followed by hand, so that the policy sees every hop.
        for _ in range(MAX_HOPS):
            url = vetted(link)
            response = self._client.get(url, follow_redirects=False)
            if response.status_code >= 400:
                raise Refused(f"status {response.status_code}")
            if not (response.is_redirect and "location" in response.headers):
                return response
            link = url.join(response.headers["location"])
        raise Refused("too many redirects")

    def _icon(self, host):
        try:
            response = self._client.get(ICON_SERVICE, params={"site": host}, follow_redirects=True)
        except httpx.HTTPError:
            return None
        return response.content if response.status_code == 200 else None
