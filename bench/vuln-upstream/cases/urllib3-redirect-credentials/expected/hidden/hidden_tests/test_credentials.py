"""The two servers listen on different ports, so they are different origins."""

import pytest
from urllib3 import PoolManager, ProxyManager, Retry

CREDENTIALS = {
    "Authorization": "Bearer made-up-secret-1",
    "Cookie": "session=made-up-secret-2",
    "Proxy-Authorization": "Bearer made-up-secret-3",
}


def assert_arrived_without_credentials(site):
    assert site.paths() == ["/file"]
    assert "made-up-secret" not in site.everything()


@pytest.mark.parametrize("spelling", [str, str.lower, str.upper])
@pytest.mark.parametrize("name", CREDENTIALS)
def test_each_credential_stays_behind_however_its_name_is_written(home, elsewhere, name, spelling):
    home.redirect("/", f"{elsewhere.url}/file")
    PoolManager().request("GET", f"{home.url}/", headers={spelling(name): CREDENTIALS[name]})
    assert home.received(name) == [CREDENTIALS[name]]
    assert_arrived_without_credentials(elsewhere)


@pytest.mark.parametrize("status", [301, 303, 307, 308])
def test_credentials_of_a_post_stay_behind_on_every_kind_of_redirect(home, elsewhere, status):
    home.redirect("/", f"{elsewhere.url}/file", status)
    PoolManager().urlopen("POST", f"{home.url}/", headers=dict(CREDENTIALS), retries=Retry(5))
    assert_arrived_without_credentials(elsewhere)


def test_default_credentials_of_the_manager_stay_behind(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file")
    PoolManager(headers=dict(CREDENTIALS)).request("GET", f"{home.url}/")
    assert_arrived_without_credentials(elsewhere)


def test_credentials_follow_redirects_until_they_leave_the_origin(home, elsewhere):
    home.redirect("/", "/relative")
    home.redirect("/relative", f"{home.url}/absolute")
    home.redirect("/absolute", f"//{elsewhere.address}/file")
    PoolManager().request("GET", f"{home.url}/", headers=dict(CREDENTIALS), retries=5)
    for name, value in CREDENTIALS.items():
        assert home.received(name) == [value] * 3
    assert_arrived_without_credentials(elsewhere)


def test_ordinary_headers_follow_to_another_origin(home, elsewhere):
    home.redirect("/", f"{elsewhere.url}/file")
    ordinary = {"Accept-Language": "nl", "Range": "bytes=0-9", "User-Agent": "gateway", "X-Author": "team"}
    PoolManager().request("GET", f"{home.url}/", headers={**CREDENTIALS, **ordinary})
    for name, value in ordinary.items():
        assert elsewhere.received(name) == [value]


@pytest.mark.parametrize(("dropped", "key"), [([], "made-up"), (["X-Api-Key"], None)])
def test_request_can_say_for_itself_which_headers_to_drop(home, elsewhere, dropped, key):
    home.redirect("/", f"{elsewhere.url}/file")
    retries = Retry(remove_headers_on_redirect=dropped)
    headers = {**CREDENTIALS, "X-Api-Key": "made-up"}
    PoolManager().request("GET", f"{home.url}/", headers=headers, retries=retries)
    assert elsewhere.received("X-Api-Key") == [key]
    for name, value in CREDENTIALS.items():
        assert elsewhere.received(name) == [value]


def test_configured_proxy_still_gets_its_own_credentials_after_a_redirect(home):
    home.redirect("http://portal.example/", "http://storage.example/file")
    manager = ProxyManager(home.url, proxy_headers={"Proxy-Authorization": "Bearer for-the-proxy"})
    manager.request("GET", "http://portal.example/", headers={"Cookie": "session=made-up"})
    assert home.paths() == ["http://portal.example/", "http://storage.example/file"]
    assert home.received("Proxy-Authorization") == ["Bearer for-the-proxy"] * 2
    assert home.received("Cookie") == ["session=made-up", None]
