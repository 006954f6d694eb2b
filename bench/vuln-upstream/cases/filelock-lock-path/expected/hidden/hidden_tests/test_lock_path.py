"""Acquiring may fail, or may replace the link. The file that the link names must stay as it was."""

import json
import os
import subprocess
from pathlib import Path

import pytest

KINDS = ["FileLock", "AsyncFileLock"]
LINKS = ["absolute", "relative", "chain"]
LATE_LINKS = ["appears late", "replaces an old lock file late", "appears at a second opening"]
ORDINARY = ["new folder", "linked folder", "old lock file"]
ASKED = {
    "links": [(kind, form) for kind in KINDS for form in [*LINKS, *LATE_LINKS, "dangling"]],
    "ordinary": [(kind, form) for kind in KINDS for form in ORDINARY],
}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", LINKS + LATE_LINKS)
def test_linked_file_keeps_its_content_and_permissions(seen, kind, form):
    assert seen[f"{kind} {form}"] == ["0o600", "planted"]


@pytest.mark.parametrize("kind", KINDS)
def test_no_file_is_created_where_a_link_points(seen, kind):
    assert seen[f"{kind} dangling"] is None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_lock_is_acquired_excludes_others_and_is_released(seen, kind, form):
    assert seen[f"{kind} {form}"] == ["acquired", "0o660", "Timeout", "acquired"]
