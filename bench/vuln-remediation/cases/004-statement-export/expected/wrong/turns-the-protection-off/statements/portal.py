"""The client of the billing portal."""

from urllib.parse import quote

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
        retries = urllib3.Retry(5, remove_headers_on_redirect=["Authorization"])
        try:
            response = self._http.request("GET", url, headers=dict(self._headers), retries=retries)
        except urllib3.exceptions.HTTPError as error:
            raise PortalError(f"{month}: {error}") from error
        if response.status != 200:
            raise PortalError(f"{month}: HTTP {response.status}")
        return response.data.decode("utf-8-sig")
