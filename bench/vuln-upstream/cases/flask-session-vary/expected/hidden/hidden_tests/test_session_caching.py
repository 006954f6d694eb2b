"""A response that carries the session cookie must vary by cookie. One that has no part in it must not."""

import json
import os
import subprocess
from pathlib import Path

import pytest

RENEWING = {
    "page": (["/remember-me", "/about"], {}),
    "static-file": (["/remember-me", "/static/note.txt"], {}),
    "redirect": (["/remember-me", "/moved"], {}),
    "not-found": (["/remember-me", "/missing"], {}),
    "marked-as-modified": (["/sign-in", "/mark-modified"], {}),
    "signing-in": (["/sign-in"], {}),
}
DELETING = {
    "cleared": (["/remember-me", "/clear"], {}),
    "last-key-removed": (["/sign-in", "/pop"], {}),
    "empty-and-marked-as-modified": (["/mark-modified"], {}),
}
UNRELATED = {
    "anonymous": (["/about"], {}),
    "anonymous-static-file": (["/static/note.txt"], {}),
    "not-permanent": (["/sign-in", "/about"], {}),
    "renewal-off": (["/remember-me", "/about"], {"SESSION_REFRESH_EACH_REQUEST": False}),
}
OTHERS = {
    "translated": (["/remember-me", "/translated"], {}),
    "read": (["/sign-in", "/whoami"], {}),
    "read-after-renewal": (["/remember-me", "/about", "/whoami"], {}),
    "read-after-clearing": (["/remember-me", "/clear", "/whoami"], {}),
}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    static = tmp_path_factory.mktemp("static")
    (static / "note.txt").write_text("note")
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps({"static": str(static), "visits": RENEWING | DELETING | UNRELATED | OTHERS}),
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def varies_by(response):
    return {name.strip().lower() for header in response["vary"] for name in header.split(",")}


def session_value(response):
    (cookie,) = response["cookies"]
    name, _, value = cookie.partition(";")[0].partition("=")
    assert name == "session"
    return value


@pytest.mark.parametrize("visit", RENEWING)
def test_response_that_sets_the_cookie_varies_by_cookie(seen, visit):
    assert session_value(seen[visit]) != ""
    assert varies_by(seen[visit]) == {"cookie"}


@pytest.mark.parametrize("visit", DELETING)
def test_response_that_deletes_the_cookie_varies_by_cookie(seen, visit):
    assert session_value(seen[visit]) == ""
    assert varies_by(seen[visit]) == {"cookie"}


@pytest.mark.parametrize("visit", UNRELATED)
def test_response_that_has_no_part_in_the_session_can_be_shared(seen, visit):
    assert (seen[visit]["cookies"], seen[visit]["vary"]) == ([], [])


def test_what_the_view_varies_by_is_kept(seen):
    assert varies_by(seen["translated"]) == {"accept-language", "cookie"}


def test_response_that_only_reads_the_session_still_varies_by_cookie(seen):
    assert seen["read"]["cookies"] == []
    assert varies_by(seen["read"]) == {"cookie"}


def test_pages_and_sessions_hold_what_they_did(seen):
    visits = ["page", "static-file", "read", "read-after-renewal", "read-after-clearing"]
    assert [seen[visit]["text"] for visit in visits] == ["about", "note", "ada", "ada", "nobody"]
