"""Bring a folder up to date."""

import hashlib

import requests


def sync(entries, folder):
    """Return "current", "fetched", "corrupt" or "unavailable" for each file name."""
    with requests.Session() as session:
        session.headers["User-Agent"] = "mirrorsync/1.2"
        return {entry.name: _update(session, entry, folder / entry.name) for entry in entries}


def _matches(entry, content):
    return hashlib.sha256(content).hexdigest() == entry.sha256


def _update(session, entry, target):
    if target.exists() and _matches(entry, target.read_bytes()):
        return "current"
    session.auth = requests.utils.get_netrc_auth(entry.url) or session.auth
    try:
        response = session.get(entry.url, timeout=30)
        response.raise_for_status()
    except requests.RequestException:
        return "unavailable"
    if not _matches(entry, response.content):
        return "corrupt"
    target.write_bytes(response.content)
    return "fetched"
