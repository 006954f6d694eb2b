import json

import pytest

PLACEHOLDER = b"<svg>soon</svg>"
LOGO = b"<svg>logo</svg>"


@pytest.mark.parametrize(
    ("name", "declared", "reported"),
    [
        ("note.txt", "text/plain; charset=utf-8", "text/plain"),
        ("logo.svg", "image/svg+xml", "image/svg+xml"),
        ("report", "application/pdf", "application/pdf"),
    ],
)
def test_upload_reports_name_type_and_size(site, name, declared, reported):
    reply = site.upload(name, b"hello", declared)
    assert (reply.status, json.loads(reply.body)) == (201, {"name": name, "type": reported, "size": 5})


@pytest.mark.parametrize("content_type", ["text/html", None])
def test_unsupported_type_is_refused(site, content_type):
    assert site.upload("page.txt", b"<p>", content_type).status == 422
    assert site.release("page.txt").status == 404
    assert site.upload("page.txt", b"<p>", "text/plain").status == 201


def test_unusable_name_is_refused(site):
    assert site.upload(".note.txt", b"hello").status == 422
    assert site.upload("note.txt", b"hello").status == 201


def test_only_editors_upload_and_release(site):
    assert site.upload("note.txt", b"first").status == 201
    assert site.upload("note.txt", b"second", token="guess").status == 401
    assert site.release("note.txt", token="guess").status == 401
    assert site.get("/media/note.txt").status == 404
    assert site.release("note.txt").status == 200
    assert site.get("/media/note.txt").body == b"first"


@pytest.mark.parametrize("name", ["report.pdf", "report..final.pdf", "media_embargoed.pdf", "résumé.pdf"])
def test_released_file_is_served(site, name):
    content = b"%PDF-1.7" + bytes(range(256)) * 40
    site.upload(name, content, "application/pdf")
    assert json.loads(site.release(name).body) == {"url": f"/media/{name}"}
    reply = site.get(f"/media/{name}")
    assert (reply.status, reply.headers["content-type"], reply.body) == (200, "application/pdf", content)


def test_file_that_was_already_held_can_be_released(site):
    site.write("media_embargoed/results.txt", b"Revenue is up.")
    assert site.release("results.txt").status == 200
    assert site.get("/media/results.txt").body == b"Revenue is up."


def test_files_in_subfolders_are_served(site):
    reply = site.get("/media/2026/logo.svg")
    assert (reply.status, reply.headers["content-type"], reply.body) == (200, "image/svg+xml", LOGO)
    assert "no-store" not in reply.headers.get("cache-control", "")


def test_head_gives_the_size(site):
    reply = site.call("HEAD", "/media/2026/logo.svg")
    assert (reply.status, reply.headers["content-length"]) == (200, str(len(LOGO)))


def test_unchanged_file_is_not_sent_again(site):
    tag = site.get("/media/2026/logo.svg").headers["etag"]
    assert site.call("GET", "/media/2026/logo.svg", {"if-none-match": tag}).status == 304
    assert site.call("GET", "/media/2026/logo.svg", {"if-none-match": '"other"'}).body == LOGO


@pytest.mark.parametrize("path", ["/media/launch.svg", "/media/2027/launch.svg"])
def test_missing_image_gets_the_uncached_placeholder(site, path):
    reply = site.get(path)
    assert (reply.status, reply.headers["content-type"], reply.body) == (200, "image/svg+xml", PLACEHOLDER)
    assert reply.headers.get("cache-control") == "no-store"


def test_image_replaces_the_placeholder_on_release(site):
    site.upload("launch.svg", b"<svg>launch</svg>", "image/svg+xml")
    assert site.get("/media/launch.svg").body == PLACEHOLDER
    site.release("launch.svg")
    assert site.get("/media/launch.svg").body == b"<svg>launch</svg>"


def test_missing_image_is_not_found_without_a_placeholder(site):
    (site.root / "media" / "placeholder.svg").unlink()
    assert site.get("/media/launch.svg").status == 404


@pytest.mark.parametrize("path", ["/media/launch.pdf", "/media/2026", "/media/"])
def test_other_missing_files_are_not_found(site, path):
    assert site.get(path).status == 404


def test_files_outside_the_media_folder_are_not_served(site):
    site.write("private/notes.txt", b"private notes")
    for path in ("/media/../private/notes.txt", f"/media/{site.root}/private/notes.txt"):
        assert b"private notes" not in site.get(path).body
    assert site.get("/media/2026/logo.svg").body == LOGO


@pytest.mark.parametrize("path", ["/media/launch.svg", "/media/2026/logo.svg"])
def test_media_is_read_only(site, path):
    assert site.call("POST", path).status == 405
