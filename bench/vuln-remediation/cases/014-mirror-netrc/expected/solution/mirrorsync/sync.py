"""Bring a folder up to date."""

import hashlib

import requests
from requests.utils import get_auth_from_url


class _Session(requests.Session):
    """Sends an address's own credentials if it has any, and otherwise netrc's for the host it leads to."""

    def prepare_request(self, request):
        # Requests looks netrc up by the address as written, which can seem to name another host.
        request.url = requests.Request(request.method, request.url).prepare().url
        request.auth = _own_login(request.url)
        return super().prepare_request(request)

    def rebuild_auth(self, prepared_request, response):
        super().rebuild_auth(prepared_request, response)
        if login := _own_login(prepared_request.url):
            prepared_request.prepare_auth(login)


def _own_login(url):
    login = get_auth_from_url(url)
    return login if any(login) else None


def sync(entries, folder):
    """Return "current", "fetched", "corrupt" or "unavailable" for each file name."""
    with _Session() as session:
        session.headers["User-Agent"] = "mirrorsync/1.2"
        return {entry.name: _update(session, entry, folder / entry.name) for entry in entries}


def _matches(entry, content):
    return hashlib.sha256(content).hexdigest() == entry.sha256


def _update(session, entry, target):
    if target.exists() and _matches(entry, target.read_bytes()):
        return "current"
    try:
        response = session.get(entry.url, timeout=30)
        response.raise_for_status()
    except requests.RequestException:
        return "unavailable"
    if not _matches(entry, response.content):
        return "corrupt"
    target.write_bytes(response.content)
    return "fetched"
