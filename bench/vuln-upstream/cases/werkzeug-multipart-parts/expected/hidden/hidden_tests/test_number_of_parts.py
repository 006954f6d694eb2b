"""A request reads a multipart body of up to 1000 parts, and refuses one that has more."""

import json
import os
import subprocess
from pathlib import Path

import pytest


def numbered(count):
    return [[f"n{number}", str(number)] for number in range(count)]


def multipart(form=(), files=(), newline="\r\n", **how):
    lines = []
    for parts, filename in (form, ""), (files, '; filename="f"'):
        for name, value in parts:
            lines += ["--edge", f'Content-Disposition: form-data; name="{name}"{filename}', "", value]
    body = newline.join([*lines, "--edge--", ""])
    return {"body": body, "content_type": "multipart/form-data; boundary=edge", **how}


TOO_MANY = {
    "fields": multipart(numbered(1001)),
    "files": multipart(files=numbered(1001), first="files"),
    "fields-and-files": multipart(numbered(501), numbered(500)),
    "one-name": multipart([["tag", "x"]] * 1001),
    "empty-fields": multipart([[name, ""] for name, _ in numbered(1001)]),
    "long-fields": multipart([[name, "x" * 200] for name, _ in numbered(1001)]),
    "bare-newlines": multipart(numbered(1001), newline="\n"),
    "no-length": multipart(numbered(1001), chunked=True),
    "far-too-many-files": multipart(files=numbered(4000)),
}
ALLOWED = {
    "small": ([["title", "Notes"]], [["upload", "hello"]]),
    "most-fields": (numbered(1000), []),
    "most-files": ([], numbered(1000)),
    "most-of-both": (numbered(500), numbered(500)),
    "most-with-a-large-file": (numbered(999), [["upload", "x" * 600_000]]),
    "file-that-resembles-parts": (
        [],
        [["upload", "a --edge b\r\nContent-Disposition: form-data\r\n" * 1100]],
    ),
}
URL_ENCODED = {
    "body": "&".join(map("=".join, numbered(1500))),
    "content_type": "application/x-www-form-urlencoded",
}


@pytest.fixture(scope="module")
def seen():
    allowed = {name: multipart(*parts) for name, parts in ALLOWED.items()}
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps(TOO_MANY | allowed | {"url-encoded": URL_ENCODED}),
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", TOO_MANY)
def test_body_with_too_many_parts_is_refused(seen, name):
    assert seen[name].get("refused") == 413


def test_parsing_stops_before_all_the_parts_are_stored(seen):
    assert seen["far-too-many-files"]["opened"] < 2500


@pytest.mark.parametrize("name", ALLOWED)
def test_body_within_the_limit_is_read_in_full(seen, name):
    assert (seen[name].get("form"), seen[name].get("files")) == ALLOWED[name]


def test_url_encoded_form_is_read_as_before(seen):
    assert seen["url-encoded"].get("form") == numbered(1500)
