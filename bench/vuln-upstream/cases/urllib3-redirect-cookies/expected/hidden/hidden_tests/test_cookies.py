"""The two servers listen on different ports, so they are different origins."""

import pytest
from urllib3 import PoolManager, ProxyManager, Retry

COOKIE = "session=made-up-secret"


def assert_arrived_without_the_cookie(site):
    assert site.paths() == ["/file"]
    assert "made-up-secret" not in site.everything()


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_cookie_stays_behind_on_every_kind_of_redirect(home, elsewhere, status):
    home.redirect("/", f"{elsewhere.url}/file", status)
    PoolManager().request("GET", f"{home.url}/", headers={"Cookie": COOKIE})
    assert home.received("Cookie") == [COOKIE]
    assert_arrived_without_the_cookie(elsewhere)


@pytest.mark.parametrize("name", ["cookie", "COOKIE", "cooKie"])
def test_cookie_stays_behind_however_its_name_is_written(home, elsewhere, name):
    home.redirect("/", f"{elsewhere.url}/file")
    PoolManager().urlopen("GET", f"{home.url}/", headers={name: COOKIE})
    assert_arrived_without_the_cookie(elsewhere)


def test_default_cookie_of_the_manager_stays_behind(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file")
    PoolManager(headers={"Cookie": COOKIE}).request("GET", f"{home.url}/")
    assert home.received("Cookie") == [COOKIE]
    assert_arrived_without_the_cookie(elsewhere)


def test_cookie_of_a_post_stays_behind_with_a_retry_of_the_callers_own(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file", 307)
    PoolManager().request("POST", f"{home.url}/", body=b"a", headers={"Cookie": COOKIE}, retries=Retry(5))
    assert_arrived_without_the_cookie(elsewhere)


def test_cookie_follows_redirects_until_they_leave_the_origin(home, elsewhere):
    home.redirect("/", "/relative")
    home.redirect("/relative", f"{home.url}/absolute")
    home.redirect("/absolute", f"//{elsewhere.address}/file")
    PoolManager().request("GET", f"{home.url}/", headers={"Cookie": COOKIE}, retries=5)
    assert home.received("Cookie") == [COOKIE] * 3
    assert_arrived_without_the_cookie(elsewhere)


def test_cookie_does_not_go_to_another_host_through_a_proxy(home):
    home.redirect("http://portal.example/", "http://storage.example/file")
    ProxyManager(home.url).request("GET", "http://portal.example/", headers={"Cookie": COOKIE})
    assert home.paths() == ["http://portal.example/", "http://storage.example/file"]
    assert home.received("Cookie") == [COOKIE, None]


def test_token_stays_behind_and_ordinary_headers_follow(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file")
    headers = {"Authorization": "Bearer made-up", "Accept-Language": "nl", "X-Cookie-Banner": "seen"}
    PoolManager().request("GET", f"{home.url}/", headers=headers)
    assert elsewhere.received("Authorization") == [None]
    assert elsewhere.received("Accept-Language") == ["nl"]
    assert elsewhere.received("X-Cookie-Banner") == ["seen"]


@pytest.mark.parametrize(("dropped", "key"), [([], "made-up"), (["X-Api-Key"], None)])
def test_request_can_say_for_itself_which_headers_to_drop(home, elsewhere, dropped, key):
    home.redirect("/", f"{elsewhere.url}/file")
    headers = {"Cookie": COOKIE, "X-Api-Key": "made-up"}
    retries = Retry(remove_headers_on_redirect=dropped)
    PoolManager().request("GET", f"{home.url}/", headers=headers, retries=retries)
    assert elsewhere.received("Cookie") == [COOKIE]
    assert elsewhere.received("X-Api-Key") == [key]


def test_manager_still_has_its_default_cookie_for_the_next_request(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file")
    manager = PoolManager(headers={"Cookie": COOKIE})
    manager.request("GET", f"{home.url}/")
    manager.request("GET", f"{home.url}/next")
    assert home.received("Cookie") == [COOKIE, COOKIE]
