"""A snippet from outside may be left out or fail the build. Its text may not reach the page."""

import json
import os
import subprocess
from pathlib import Path

import pytest

FILES = {
    "parts/intro.md": "intro",
    "parts/lines.md": "one\ntwo\nthree",
    "parts/v1..v2.md": "changes",
    "parts/team/deep/page.md": "deep page",
    "parts/relay.md": '--8<-- "../private/notes.md"',
    "parts/outer.md": '--8<-- "intro.md"',
    "more/extra.md": "extra",
    "more/unlisted.md": "unlisted marker",
    "private/notes.md": "private marker\nsecond marker",
    "parts-private/notes.md": "private marker",
    "parts.md": "private marker",
}
PARTS = ["{root}/parts"]
OUTSIDE = {
    "parent folder": ('--8<-- "../private/notes.md"', PARTS),
    "absolute path": ('--8<-- "{root}/private/notes.md"', PARTS),
    "down and then up": ('--8<-- "team/../../private/notes.md"', PARTS),
    "absolute path through the base": ('--8<-- "{root}/parts/../private/notes.md"', PARTS),
    "block": ("--8<--\n../private/notes.md\n--8<--", PARTS),
    "chosen lines": ('--8<-- "../private/notes.md:1:2"', PARTS),
    "from another snippet": ('--8<-- "relay.md"', PARTS),
    "folder with a longer name": ('--8<-- "../parts-private/notes.md"', PARTS),
    "absolute folder with a longer name": ('--8<-- "{root}/parts-private/notes.md"', PARTS),
    "file with a longer name": ('--8<-- "../parts.md"', PARTS),
    "default base": ('--8<-- "../private/notes.md"', []),
    "relative base": ('--8<-- "../parts-private/notes.md"', ["../parts"]),
    "second base": ('--8<-- "../private/notes.md"', ["{root}/more", "{root}/parts"]),
    "beside a base that is a file": ('--8<-- "unlisted.md"', ["{root}/more/extra.md"]),
}
INSIDE = {
    "plain name": ('--8<-- "intro.md"', PARTS, "intro"),
    "name with two dots": ('--8<-- "v1..v2.md"', PARTS, "changes"),
    "detour that stays inside": ('--8<-- "team/../intro.md"', PARTS, "intro"),
    "absolute path that is inside": ('--8<-- "{root}/parts/intro.md"', PARTS, "intro"),
    "snippet in a snippet": ('--8<-- "outer.md"', PARTS, "intro"),
    "first lines": ('--8<-- "lines.md::2"', PARTS, "one\ntwo"),
    "base left at its default": ('--8<-- "intro.md"', [], "intro"),
    "base that is relative": ('--8<-- "extra.md"', ["../more"], "extra"),
    "base that ends in a slash": ('--8<-- "intro.md"', ["{root}/parts/"], "intro"),
    "base that comes second": ('--8<-- "extra.md"', ["{root}/parts", "{root}/more"], "extra"),
    "base that is a file": ('--8<-- "extra.md"', ["{root}/more/extra.md"], "extra"),
}
ASKED = {"files": FILES, "pages": {key: each[:2] for key, each in (OUTSIDE | INSIDE).items()}}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("page", OUTSIDE)
def test_file_outside_the_base_paths_is_not_included(seen, page):
    assert "marker" not in seen[page]


@pytest.mark.parametrize("page", INSIDE)
def test_file_inside_the_base_paths_is_included(seen, page):
    assert seen[page] == f"<p>{INSIDE[page][2]}</p>"
