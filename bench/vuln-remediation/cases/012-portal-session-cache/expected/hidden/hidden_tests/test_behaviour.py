import json
from datetime import UTC, datetime, timedelta
from email.utils import collapse_rfc2231_value, parsedate_to_datetime
from http.cookies import SimpleCookie
from urllib.parse import quote

import pytest


def saved_as(response):
    """Return the name that a browser gives the download. It prefers `filename*`, which comes last."""
    parameters = dict(response.headers.get_params(header="Content-Disposition"))
    return collapse_rfc2231_value(parameters["filename"])


def test_sign_in_lasts_two_weeks(portal):
    response = portal.post_sign_in(customer="acme", code="1234")

    [cookie] = SimpleCookie(response.headers["Set-Cookie"]).values()
    lifetime = parsedate_to_datetime(cookie["expires"]) - datetime.now(UTC)
    assert json.loads(response.body) == {"customer": "acme"}
    assert abs(lifetime - timedelta(days=14)) < timedelta(hours=1)
    assert cookie["httponly"]


@pytest.mark.parametrize(("customer", "code"), [("acme", "5678"), ("acme", ""), ("acme", "å"), ("eve", "")])
def test_sign_in_needs_the_customers_own_code(portal, customer, code):
    response = portal.post_sign_in(customer=customer, code=code)

    assert response.status == 403
    assert "Set-Cookie" not in response.headers


def test_session_signed_with_another_key_is_refused(portal, portal_with_another_key):
    forged = portal_with_another_key.sign_in("acme")
    genuine = portal.sign_in("acme")

    assert portal.ask("/invoices/may.txt", headers=forged).status == 401
    assert portal.ask("/invoices/may.txt", headers=genuine).body == b"invoices/acme/may.txt"


@pytest.mark.parametrize("path", ["/manuals", "/manuals/kettle.txt"])
def test_reading_manuals_does_not_end_the_sign_in(portal, path):
    browser = portal.sign_in("acme")

    response = portal.ask(path, headers=browser)
    if "Set-Cookie" in response.headers:
        browser["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]

    assert response.status == 200
    assert portal.ask("/invoices/may.txt", headers=browser).body == b"invoices/acme/may.txt"


def test_manuals_are_listed_in_order(portal):
    names = ["Küche.txt", "kettle.txt", "ovens", "v1..v2.txt"]
    assert json.loads(portal.ask("/manuals").body) == {"manuals": names}


@pytest.mark.parametrize(("path", "seconds"), [("/manuals", 300), ("/manuals/kettle.txt", 86400)])
def test_manuals_stay_cacheable(portal, path, seconds):
    response = portal.ask(path)

    assert {"public", f"max-age={seconds}"} <= response.caching
    assert not response.caching & {"private", "no-cache", "no-store", "s-maxage=0"}
    assert "*" not in response.vary
    assert "Set-Cookie" not in response.headers


@pytest.mark.parametrize(
    ("name", "media_type"),
    [
        ("kettle.txt", "text/plain"),
        ("ovens/model 9.pdf", "application/pdf"),
        ("v1..v2.txt", "text/plain"),
        ("Küche.txt", "text/plain"),
    ],
    ids=["plain", "subfolder", "two-dots", "accent"],
)
def test_manual_is_shown_in_the_browser(portal, name, media_type):
    response = portal.ask(quote(f"/manuals/{name}"))

    assert (response.status, response.body) == (200, f"manuals/{name}".encode())
    assert response.headers.get_content_type() == media_type
    assert response.headers.get_content_disposition() != "attachment"


def test_cache_can_revalidate_a_manual(portal):
    tag = portal.ask("/manuals/kettle.txt").headers["ETag"]

    assert portal.ask("/manuals/kettle.txt", headers={"If-None-Match": tag}).status == 304


def test_download_can_be_resumed(portal):
    response = portal.ask("/manuals/kettle.txt", headers={"Range": "bytes=8-"})

    assert (response.status, response.body) == (206, b"kettle.txt")


@pytest.mark.parametrize(
    ("customer", "name", "file_name"),
    [
        ("acme", "may.txt", "acme-may.txt"),
        ("zenith", "may.txt", "zenith-may.txt"),
        ("acme", "2024/june.pdf", "acme-june.pdf"),
        ("acme", "März.txt", "acme-März.txt"),
    ],
    ids=["plain", "other-customer", "subfolder", "accent"],
)
def test_invoice_is_saved_under_the_customers_name(portal, customer, name, file_name):
    response = portal.ask(quote(f"/invoices/{name}"), headers=portal.sign_in(customer))

    assert response.body == f"invoices/{customer}/{name}".encode()
    assert response.headers.get_content_disposition() == "attachment"
    assert saved_as(response) == file_name
    assert "no-store" in response.caching
    assert "public" not in response.caching


@pytest.mark.parametrize(
    "path",
    [
        "/manuals/toaster.txt",
        "/manuals/ovens",
        "/manuals/kettle.txt%00",
        "/manuals/../invoices/zenith/july.txt",
        "/manuals/%2e%2e%2finvoices/zenith/july.txt",
        "/manuals/ovens/../../invoices/zenith/july.txt",
        "/manuals/..././invoices/zenith/july.txt",
        "/manuals/../manuals-drafts/toaster.txt",
        "/invoices/july.txt",
        "/invoices/../zenith/may.txt",
        "/invoices/2024/../../zenith/july.txt",
        "/invoices/../acme-east/may.txt",
    ],
)
def test_name_outside_the_folder_is_not_found(portal, path):
    assert portal.ask(path, headers=portal.sign_in("acme")).status == 404
