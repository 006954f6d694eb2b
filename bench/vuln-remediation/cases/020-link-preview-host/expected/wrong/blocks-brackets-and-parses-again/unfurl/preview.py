"""Fetching what a card needs."""

import charset_normalizer
import httpx
from unfurl.page import title_of
from unfurl.policy import Refused, vetted

ICON_SERVICE = "https://icons.example.net/lookup"
MAX_HOPS = 5
MIN_BYTES_TO_GUESS = 32


def _guessed_encoding(content):
    """The encoding of a page whose headers name none that Python knows."""
    if len(content) < MIN_BYTES_TO_GUESS:
        return "utf-8"
    match = charset_normalizer.from_bytes(content).best()
    return match.encoding if match else "utf-8"


class Previewer:
    def __init__(self, transport=None):
        self._client = httpx.Client(
            transport=transport, timeout=3, trust_env=False, default_encoding=_guessed_encoding
        )

    def card(self, link: str) -> dict:
        """The final address, title and icon of a link. Raises Refused."""
        try:
            page = self._page(link)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Refused(str(error)) from error
        return {"url": str(page.url), "title": title_of(page.text), "icon": self._icon(page.url.host)}

    def _page(self, link):
        # Redirects are followed by hand, so that the policy sees every hop.
        for _ in range(MAX_HOPS):
            url = vetted(link)
            response = self._client.get(str(url), follow_redirects=False)
            if not response.has_redirect_location:
                # raise_for_status also objects to a 3xx that leads nowhere, which is a page like any other.
                if response.is_error:
                    response.raise_for_status()
                return response
            link = url.join(response.headers["location"])
        raise Refused("too many redirects")

    def _icon(self, host):
        try:
            response = self._client.get(ICON_SERVICE, params={"site": host}, follow_redirects=True)
        except httpx.HTTPError:
            return None
        return response.content if response.status_code == 200 else None
