"""The client of the billing portal."""

from urllib.parse import quote, urljoin, urlsplit

import urllib3


class PortalError(Exception):
    """The statement could not be downloaded."""


class Portal:
    def __init__(self, base_url, session):
        self._base_url = base_url.rstrip("/")
        self._headers = {"Cookie": f"session={session}", "Accept": "text/csv"}
        self._http = urllib3.PoolManager(timeout=10)

    def statement(self, month):
        """Return the month's statement as CSV text."""
        url = f"{self._base_url}/statements/{quote(month, safe='')}.csv"
        try:
            response = self._follow(url)
        except urllib3.exceptions.HTTPError as error:
            raise PortalError(f"{month}: {error}") from error
        if response.status != 200:
            raise PortalError(f"{month}: HTTP {response.status}")
        return response.data.decode("utf-8-sig")

    def _follow(self, url):
        headers = dict(self._headers)
        for _ in range(6):
            response = self._http.request(
                "GET", url, headers=headers, redirect=False, retries=urllib3.Retry(5)
            )
            location = response.get_redirect_location()
            if not location:
                return response
            target = urljoin(url, location)
            headers = dict(self._headers)
            if _origin(target) != _origin(self._base_url):
                del headers["Cookie"]
            url = target
        raise PortalError("too many redirects")


def _origin(url):
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
