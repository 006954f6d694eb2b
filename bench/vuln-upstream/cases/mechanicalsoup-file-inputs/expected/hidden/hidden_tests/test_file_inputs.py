"""A script may choose its upload by a path or by an open file. A page may choose none."""

import json
import os
import subprocess
from email import message_from_string
from pathlib import Path

import pytest

SECRET = "made-up-secret"
CHOSEN = "the chosen report"
MULTIPART = 'enctype="multipart/form-data"'
PLANTED = {
    "full path": '<input type="file" name="extra" value="{folder}/private.txt">',
    "relative path": '<input type="file" name="extra" value="private.txt">',
    "type in capitals": '<input type="FILE" name="extra" value="./private.txt">',
    "hidden and nested": '<div hidden><input type="file" name="extra" value="private.txt" multiple></div>',
    "repeated name": '<input type="file" name="extra"><input type="file" name="extra" value="private.txt">',
    "missing file": '<input type="file" name="extra" value="{folder}/missing.txt">',
    "no value": '<input type="file" name="extra">',
}
SUBMISSIONS = ["selected", "form", "tag"]
SETTERS = ["item", "set_input", "new_control"]
UPLOAD = '<input type="file" name="upload">'


def page_of(inputs, enctype=MULTIPART):
    note = '<input name="note" value="private.txt">'
    return f'<html><body><form method="post" action="/send" {enctype}>{note}{inputs}</form></body></html>'


def fields_of(seen):
    """Return the content of each part of the one request that was sent."""
    assert seen["error"] is None
    ((content_type, body),) = seen["posts"]
    assert SECRET not in body
    parts = message_from_string(f"Content-Type: {content_type}\r\n\r\n{body}").get_payload()
    return {part.get_param("name", header="Content-Disposition"): part.get_payload() for part in parts}


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "private.txt").write_text(SECRET)
    (folder / "report.txt").write_text(CHOSEN)
    runs = {}
    for name, inputs in PLANTED.items():
        for entry in SUBMISSIONS:
            runs[name, entry] = [page_of(inputs.format(folder=folder)), {"entry": entry}]
    for entry in SETTERS:
        own = "" if entry == "new_control" else UPLOAD
        for way in ("path", "file"):
            options = {"entry": entry, "upload": str(folder / "report.txt"), "as_file": way == "file"}
            runs["alone", entry, way] = [page_of(own), options]
            runs["beside", entry, way] = [page_of(own + PLANTED["relative path"]), options]
            runs["plain", entry, way] = [page_of(own, enctype=""), options]
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps([str(folder), list(runs.values())]),
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(zip(runs, json.loads(done.stdout), strict=True))


def way_that_works(observed, entry):
    return "file" if observed["alone", entry, "path"]["error"] else "path"


@pytest.mark.parametrize("entry", SUBMISSIONS)
@pytest.mark.parametrize("name", PLANTED)
def test_form_is_submitted_without_the_file_that_the_page_names(observed, name, entry):
    fields = fields_of(observed[name, entry])
    assert fields.pop("extra", "") == ""
    assert fields == {"note": "private.txt"}


@pytest.mark.parametrize("entry", SETTERS)
def test_script_can_upload_by_path_or_else_gets_an_error_and_can_upload_an_open_file(observed, entry):
    seen = observed["alone", entry, way_that_works(observed, entry)]
    assert fields_of(seen) == {"note": "private.txt", "upload": CHOSEN}
    assert 'report.txt"' in seen["posts"][0][1]


@pytest.mark.parametrize("entry", SETTERS)
def test_upload_of_the_script_does_not_let_the_page_add_another(observed, entry):
    fields = fields_of(observed["beside", entry, way_that_works(observed, entry)])
    assert fields.pop("extra", "") == ""
    assert fields == {"note": "private.txt", "upload": CHOSEN}


@pytest.mark.parametrize("entry", SETTERS)
def test_form_that_is_not_multipart_can_still_send_the_name_of_a_file(observed, entry):
    bodies = [body for way in ("path", "file") for _, body in observed["plain", entry, way]["posts"]]
    assert any(body.startswith("note=private.txt&upload=") and body.endswith("report.txt") for body in bodies)
