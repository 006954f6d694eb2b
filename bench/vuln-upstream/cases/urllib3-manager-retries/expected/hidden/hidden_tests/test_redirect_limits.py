"""A setting on the manager must give what the same setting gives on a request."""

import pytest
from urllib3 import PoolManager, ProxyManager, Retry
from urllib3.exceptions import MaxRetryError

# The setting (a dict holds the arguments of a Retry), the redirects that it follows, and how it then ends.
LIMITS = [
    ({"redirect": 0}, 0, "error"),
    ({"redirect": False}, 0, 302),
    ({"total": 0}, 0, "error"),
    ({"redirect": 1}, 1, "error"),
    ({"redirect": 2, "raise_on_redirect": False}, 2, 302),
    ({"redirect": 4}, 4, "error"),
    (False, 0, 302),
    (0, 0, "error"),
    (2, 2, "error"),
]


def retries_of(setting):
    return Retry(**setting) if isinstance(setting, dict) else setting


def chain(site, length, prefix=""):
    for step in range(length):
        site.redirect(f"{prefix}/{step}", f"/{step + 1}")


def outcome(manager, url, **options):
    try:
        return int(manager.request("GET", url, **options).status)
    except MaxRetryError:
        return "error"


@pytest.mark.parametrize(("setting", "followed", "end"), LIMITS, ids=str)
def test_limit_of_the_manager_ends_a_chain_of_redirects(home, setting, followed, end):
    chain(home, 6)
    assert outcome(PoolManager(retries=retries_of(setting)), f"{home.url}/0") == end
    assert len(home.paths()) == followed + 1


@pytest.mark.parametrize("status", [301, 303, 307, 308])
def test_other_origin_is_not_contacted_when_redirects_are_off(home, elsewhere, status):
    home.redirect("/", f"{elsewhere.url}/internal", status)
    with pytest.raises(MaxRetryError):
        PoolManager(retries=Retry(redirect=0)).urlopen("POST", f"{home.url}/", body=b"event")
    assert elsewhere.paths() == []


@pytest.mark.parametrize(("setting", "end"), [({"redirect": 0}, "error"), (False, 302)], ids=str)
def test_limit_of_a_proxy_manager_holds_too(home, setting, end):
    chain(home, 1, "http://hook.example")
    assert outcome(ProxyManager(home.url, retries=retries_of(setting)), "http://hook.example/0") == end
    assert home.paths() == ["http://hook.example/0"]


@pytest.mark.parametrize("setting", [2, {"redirect": 2}], ids=str)
def test_redirects_within_the_limit_are_followed_for_each_request(home, setting):
    chain(home, 2)
    manager = PoolManager(retries=retries_of(setting))
    assert [outcome(manager, f"{home.url}/0") for _ in range(2)] == [200, 200]
    assert home.paths() == ["/0", "/1", "/2"] * 2


@pytest.mark.parametrize(
    ("of_manager", "of_request", "followed", "end"),
    [(False, 2, 2, 200), ({"redirect": 0}, {"redirect": 2}, 2, 200), (5, False, 0, 302), (5, 0, 0, "error")],
    ids=str,
)
def test_setting_of_the_request_wins(home, of_manager, of_request, followed, end):
    chain(home, 2)
    manager = PoolManager(retries=retries_of(of_manager))
    assert outcome(manager, f"{home.url}/0", retries=retries_of(of_request)) == end
    assert len(home.paths()) == followed + 1


def test_request_can_still_ask_for_the_redirect_itself(home):
    chain(home, 2)
    assert outcome(PoolManager(retries=5), f"{home.url}/0", redirect=False) == 302
    assert home.paths() == ["/0"]


@pytest.mark.parametrize(("length", "end"), [(3, 200), (4, "error")])
def test_manager_without_the_setting_follows_three_redirects(home, length, end):
    chain(home, length)
    assert outcome(PoolManager(), f"{home.url}/0") == end
    assert home.paths() == ["/0", "/1", "/2", "/3"]
