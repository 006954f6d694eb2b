from contextlib import suppress

import pytest
from statements.portal import Portal, PortalError

PATH = "/statements/2020-01.csv"
SESSION = "marker"
COOKIE = f"session={SESSION}"


def download(portal):
    return Portal(portal.url, SESSION).statement("2020-01")


def leaks(requests):
    """Return the paths of the requests that hold the session, in any header or in the address."""
    return [path for path, headers in requests if SESSION in f"{path} {headers}"]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_session_cookie_does_not_follow_a_redirect_to_another_origin(portal, storage, status):
    portal.redirect(PATH, f"{storage.url}/blob", status)
    storage.answer("/blob", b"rows")
    client = Portal(portal.url, SESSION)
    assert [client.statement("2020-01"), client.statement("2020-01")] == ["rows", "rows"]
    assert portal.received("Cookie") == [COOKIE, COOKIE]
    assert len(storage.requests) == 2
    assert leaks(storage.requests) == []


def test_another_host_on_the_same_port_is_another_origin(portal):
    portal.redirect(PATH, f"http://localhost:{portal.port}/blob")
    portal.answer("/blob", b"rows")
    assert download(portal) == "rows"
    assert leaks(portal.requests) == [PATH]


def test_address_without_a_scheme_can_be_another_origin(portal, storage):
    portal.redirect(PATH, f"//127.0.0.1:{storage.port}/blob")
    storage.answer("/blob", b"rows")
    assert download(portal) == "rows"
    assert leaks(storage.requests) == []


def test_session_cookie_stays_behind_in_a_chain_of_redirects(portal, storage):
    portal.redirect(PATH, "/archive")
    portal.redirect("/archive", f"{storage.url}/first")
    storage.redirect("/first", "/second")
    storage.redirect("/second", f"{storage.url}{PATH}")
    storage.answer(PATH, b"rows")
    assert download(portal) == "rows"
    assert portal.received("Cookie") == [COOKIE, COOKIE]
    assert leaks(storage.requests) == []


def test_address_that_only_looks_like_the_portal_gets_no_cookie(portal, storage):
    portal.redirect(PATH, f"{storage.url}/blob?from={portal.url}/")
    storage.answer(f"/blob?from={portal.url}/", b"rows")
    assert download(portal) == "rows"

    portal.redirect("/statements/2020-02.csv", f"{portal.url}@127.0.0.1:{storage.port}/blob")
    storage.answer("/blob", b"rows")
    # It is as good to refuse an address with a user name.
    with suppress(PortalError):
        Portal(portal.url, SESSION).statement("2020-02")
    assert portal.received("Cookie") == [COOKIE, COOKIE]
    assert leaks(storage.requests) == []


@pytest.mark.parametrize("status", [401, 403, None], ids=["401", "403", "hang-up"])
def test_storage_cannot_get_the_cookie_by_failing(portal, storage, status):
    portal.redirect(PATH, f"{storage.url}/blob")
    storage.answer("/blob", status=status)
    with pytest.raises(PortalError):
        download(portal)
    assert storage.requests
    assert leaks(storage.requests) == []
