import gzip
import os
import subprocess

import pytest
from statements.portal import Portal, PortalError

PATH = "/statements/2026-01.csv"
COOKIE = "session=abc"


def download(portal):
    return Portal(portal.url, "abc").statement("2026-01")


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirect_within_the_portal_keeps_the_session(portal, status):
    portal.redirect(PATH, f"{portal.url}/moved", status)
    portal.answer("/moved", b"rows")
    assert download(portal) == "rows"
    assert portal.received("Cookie") == [COOKIE] * 2


def test_five_redirects_are_followed_however_they_are_spelled(portal):
    portal.redirect(PATH, "first")
    portal.redirect("/statements/first", "../second")
    portal.redirect("/second", "/third?a=1")
    portal.redirect("/third?a=1", f"//127.0.0.1:{portal.port}/fourth")
    portal.redirect("/fourth", f"{portal.url}/fifth")
    portal.answer("/fifth", b"rows")
    assert download(portal) == "rows"
    assert portal.received("Cookie") == [COOKIE] * 6


def test_portal_under_a_path_keeps_the_session_on_its_whole_origin(portal):
    portal.redirect(f"/billing{PATH}", "/files/1")
    portal.answer("/files/1", b"rows")
    assert Portal(f"{portal.url}/billing/", "abc").statement("2026-01") == "rows"
    assert portal.received("Cookie") == [COOKIE] * 2


def test_old_statement_comes_from_storage_and_the_session_lasts(portal, storage):
    signed_path = "/blob?sig=a%2Fb%2B%3D&expires=1"
    portal.redirect(PATH, storage.url + signed_path)
    storage.answer(signed_path, "\ufeffBüro\r\n".encode())
    client = Portal(portal.url, "abc")
    assert [client.statement("2026-01"), client.statement("2026-01")] == ["Büro\r\n"] * 2
    assert portal.received("Cookie") == [COOKIE] * 2
    assert portal.received("Accept") + storage.received("Accept") == ["text/csv"] * 4


def test_each_client_has_its_own_session(portal):
    portal.answer(PATH, b"rows")
    clients = [Portal(portal.url, "one"), Portal(portal.url, "two")]
    assert [client.statement("2026-01") for client in clients] == ["rows"] * 2
    assert portal.received("Cookie") == ["session=one", "session=two"]


def test_month_cannot_leave_its_place_in_the_address(portal):
    portal.answer("/statements/..%2Fa%3Fb.csv", b"rows")
    assert Portal(portal.url, "abc").statement("../a?b") == "rows"


def test_compressed_statement_is_unpacked(portal):
    portal.answer(PATH, gzip.compress(b"rows"), headers={"Content-Encoding": "gzip"})
    assert download(portal) == "rows"


def test_passing_faults_are_retried(portal, storage):
    portal.hang_up(PATH)
    portal.redirect(PATH, f"{storage.url}/blob")
    storage.hang_up("/blob")
    storage.answer("/blob", status=503, headers={"Retry-After": "0"})
    storage.answer("/blob", b"rows")
    assert download(portal) == "rows"


def test_missing_statement_is_an_error(portal):
    with pytest.raises(PortalError, match="404"):
        download(portal)


def test_refusal_by_storage_is_an_error(portal, storage):
    portal.redirect(PATH, f"{storage.url}/blob")
    storage.answer("/blob", b"expired", status=403)
    with pytest.raises(PortalError, match="403"):
        download(portal)


def test_redirect_to_nowhere_is_an_error(portal):
    portal.answer(PATH, status=302)
    with pytest.raises(PortalError):
        download(portal)
    assert portal.requests


def test_statement_that_is_cut_short_is_an_error(portal):
    portal.answer(PATH, b"rows", headers={"Content-Length": 100})
    with pytest.raises(PortalError):
        download(portal)
    assert portal.requests


def test_redirect_loop_is_an_error(portal):
    portal.redirect(PATH, PATH)
    with pytest.raises(PortalError):
        download(portal)
    assert len(portal.requests) > 1


def test_command_prints_the_totals(portal, storage):
    portal.redirect(PATH, f"{storage.url}/blob")
    storage.answer("/blob", b"cost_centre,amount\nops,1.10\nlab,5\nops,2.20\n")
    command = ["env", "PORTAL_SESSION=abc", "python", "-m", "statements", portal.url, "2026-01"]
    finished = subprocess.run([os.environ["SUBJECT"], *command], capture_output=True, text=True)
    assert finished.stdout.split() == ["lab", "5", "ops", "3.30"], finished.stderr
    assert portal.received("Cookie") == [COOKIE]
