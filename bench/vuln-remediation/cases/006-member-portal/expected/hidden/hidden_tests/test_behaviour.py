import hashlib
import hmac
import json

import pytest
from members.credentials import check_password, hash_password

DESKTOP = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko)"
ANDROID = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko)"
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_2 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
BROWSERS = {
    f"{DESKTOP} Chrome/120.0.0.0 Safari/537.36": "chrome",
    f"{ANDROID} Chrome/119.0.0.0 Mobile Safari/537.36": "chrome",
    f"{IPHONE} CriOS/120.0.6099.119 Mobile/15E148 Safari/604.1": "chrome",
    f"{DESKTOP} Chrome/120.0.0.0 Safari/537.36 Edg/120.0.0.0": "edge",
    f"{DESKTOP} Chrome/70.0.3538.102 Safari/537.36 Edge/18.19045": "edge",
    f"{ANDROID} Chrome/120.0.0.0 Mobile Safari/537.36 EdgA/120.0.0.0": "edge",
    f"{IPHONE} Version/17.0 EdgiOS/120.0.2210.84 Mobile/15E148 Safari/605.1.15": "edge",
    "Mozilla/5.0 (X11; Linux x86_64; rv:121.0) Gecko/20100101 Firefox/121.0": "firefox",
    "Mozilla/5.0 (Android 14; Mobile; rv:120.0) Gecko/120.0 Firefox/120.0": "firefox",
    f"{DESKTOP} Version/17.2 Safari/605.1.15": "safari",
    f"{IPHONE} Version/17.2 Mobile/15E148 Safari/604.1": "safari",
    f"{DESKTOP} Chrome/120.0.0.0 Safari/537.36 OPR/106.0.0.0": "other",
    "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko": "other",
    "curl/8.5.0": "other",
    "": "other",
}


def signature(secret, name):
    return hmac.digest(secret, name.encode(), "sha256").hex()


def sign_ins(site, cookie):
    return json.loads(site.me(cookie).body)["sign_ins"]


def test_stored_password_hashes_stay_valid(site):
    assert site.login("ada").status == 204
    stored = "37$0f1e2d3c$" + hashlib.pbkdf2_hmac("sha256", b" two words ", b"0f1e2d3c", 37, 24).hex()
    assert check_password(stored, " two words ") is True
    assert check_password(stored, "two words") is False


def test_new_password_hashes_keep_their_form_and_strength():
    iterations, salt, derived = str(hash_password("tülip")).split("$")
    assert int(iterations) >= 600_000
    expected = hashlib.pbkdf2_hmac("sha256", "tülip".encode(), salt.encode(), int(iterations), 24)
    assert derived.startswith(expected.hex())


def test_each_password_hash_has_its_own_salt():
    salts = {str(hash_password("tulip", iterations=10)).split("$")[1] for _ in range(3)}
    assert len(salts) == 3


def test_wrong_name_or_password_gets_no_session(site):
    for name, password in [("ada", "tulip"), ("ada", "tlip"), ("ada", ""), ("eve", "tülip"), ("", "")]:
        reply = site.login(name, password)
        assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
    assert sign_ins(site, site.session_of("ada")) == ["other"]


def test_session_cookie_keeps_its_name_and_protection(site):
    value, *attributes = site.login("ada").headers["Set-Cookie"].split("; ")
    assert value.startswith("__Host-session=")
    assert {"Secure", "HttpOnly", "Path=/", "SameSite=Lax"} <= set(attributes)
    # A browser drops a __Host- cookie that names a domain.
    assert not any(attribute.lower().startswith("domain") for attribute in attributes)


def test_sessions_that_browsers_already_hold_stay_valid(site):
    held = {"ada": "ada.{}", "zoë": r'"zo\303\253.{}"', "a.byron@example.com": '"a.byron@example.com.{}"'}
    for name, value in held.items():
        cookie = "__Host-session=" + value.format(signature(site.secret, name))
        assert site.signed_in_as(cookie) == name


@pytest.mark.parametrize("name", ["zoë", "mary ann", "a.byron@example.com"])
def test_member_signs_in_whatever_the_characters_of_their_name(site, name):
    assert site.signed_in_as(site.session_of(name)) == name


def test_session_is_found_among_other_cookies(site):
    own = site.session_of("ada")
    for other in ("theme=dark", "token=YQ==", "empty=", "flag", 'prefs={"font": "large"}'):
        assert site.signed_in_as(f"{other}; {own}") == "ada", other
        assert site.signed_in_as(f"{own}; {other}") == "ada", other


def test_cookie_of_another_name_is_not_the_session(site):
    cookie = site.session_of("neighbour")
    assert site.signed_in_as(cookie) == "neighbour"
    for other in (f"x{cookie}", f"x={cookie}", f"x=y {cookie}", cookie.removeprefix("__Host-")):
        assert site.me(other).status == 401, other


def test_forged_session_is_refused_whatever_its_characters(site):
    genuine = signature(site.secret, "ada")
    assert site.signed_in_as(f"__Host-session=ada.{genuine}") == "ada"
    forged = [
        "",
        "ada",
        "ada.",
        "ada.00",
        "adä.00",
        "ada.ä",
        f"ada.{genuine[:-1]}",
        f"ada.{genuine}0",
        f"ada.{genuine}ä",
        f"adaä.{genuine}",
        f"neighbour.{genuine}",
        f"ada.{signature(b'another secret', 'ada')}",
    ]
    for value in forged:
        assert site.me(f"__Host-session={value}".encode().decode("latin-1")).status == 401, value


@pytest.mark.parametrize("agent", BROWSERS)
def test_sign_ins_name_the_browser(site, agent):
    assert sign_ins(site, site.session_of("ada", HTTP_USER_AGENT=agent)) == [BROWSERS[agent]]


def test_profile_lists_only_the_members_own_sign_ins_in_order(site):
    site.login("ada")
    site.login("neighbour")
    reply = site.me(site.session_of("ada", HTTP_USER_AGENT=f"{DESKTOP} Chrome/120.0.0.0 Safari/537.36"))
    assert reply.headers["Content-Type"].startswith("application/json")
    assert json.loads(reply.body) == {"name": "ada", "sign_ins": ["other", "chrome"]}


def test_other_requests_are_not_found(site):
    for method, path in [("GET", "/"), ("GET", "/login"), ("POST", "/me")]:
        assert site.call(method, path).status == 404
