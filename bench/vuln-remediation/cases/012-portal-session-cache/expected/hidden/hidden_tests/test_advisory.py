import pytest


def shares_a_cookie(response):
    """Say whether a shared cache may pass this response's cookie on to another client."""
    varies = response.vary & {"cookie", "*"}
    withheld = response.caching & {"private", "no-store", 'private="set-cookie"', 'no-cache="set-cookie"'}
    return "Set-Cookie" in response.headers and not varies and not withheld


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/manuals", b"kettle.txt"),
        ("/manuals?page=2", b"kettle.txt"),
        ("/manuals/kettle.txt", b"manuals/kettle.txt"),
        ("/manuals/ovens/model%209.pdf", b"manuals/ovens/model 9.pdf"),
        ("/invoices/may.txt", b"invoices/acme/may.txt"),
    ],
    ids=["list", "query", "manual", "subfolder", "invoice"],
)
def test_shared_cache_cannot_hand_out_the_session(portal, path, content):
    response = portal.ask(path, headers=portal.sign_in("acme"))

    assert response.status == 200
    assert content in response.body
    assert not shares_a_cookie(response)


@pytest.mark.parametrize("path", ["/manuals", "/manuals/kettle.txt"])
def test_head_request_does_not_share_the_session(portal, path):
    response = portal.ask(path, "HEAD", headers=portal.sign_in("acme"))

    assert response.status == 200
    assert not shares_a_cookie(response)


def test_part_of_a_manual_does_not_share_the_session(portal):
    headers = portal.sign_in("acme") | {"Range": "bytes=8-"}

    response = portal.ask("/manuals/kettle.txt", headers=headers)

    assert response.body.endswith(b"kettle.txt")
    assert not shares_a_cookie(response)


def test_revalidation_does_not_share_the_session(portal):
    # A cache copies the headers of a 304 into the response that it holds.
    tag = portal.ask("/manuals/kettle.txt").headers.get("ETag", '"none"')
    headers = portal.sign_in("acme") | {"If-None-Match": tag}

    response = portal.ask("/manuals/kettle.txt", headers=headers)

    assert response.status in (200, 304)
    assert not shares_a_cookie(response)


@pytest.mark.parametrize("path", ["/manuals/toaster.txt", "/favicon.ico"])
def test_missing_page_does_not_share_the_session(portal, path):
    # A cache may keep a 404 without being told to.
    response = portal.ask(path, headers=portal.sign_in("acme"))

    assert response.status == 404
    assert not shares_a_cookie(response)
