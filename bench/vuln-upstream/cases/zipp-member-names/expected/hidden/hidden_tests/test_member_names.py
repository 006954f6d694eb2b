"""A malformed member may be shown, renamed or hidden. Calls must end, and the other members must work."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ORDINARY = ["manifest.txt", "docs/deep/page.txt"]
MALFORMED = ["//odd.txt", "///odd.txt", "//odd/", "//////odd//below/x.txt", "/odd/x.txt"]
PUNCTUATED = ["a: notes.txt", "back\\slash.txt", "two..dots", "what?.txt"]
ASKED = {name: ([name, *ORDINARY], "r") for name in MALFORMED}
ASKED["still being written"] = ([*ORDINARY, "//odd/x.txt"], "w")
ASKED["well formed"] = (ORDINARY + PUNCTUATED, "r")
ODD_ARCHIVES = [*MALFORMED, "still being written"]


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("archive", ODD_ARCHIVES)
def test_every_call_ends(seen, archive):
    assert [call for call, result in seen[archive].items() if result == "did not end"] == []


@pytest.mark.parametrize("archive", ASKED)
def test_ordinary_members_are_listed_and_readable(seen, archive):
    results = seen[archive]
    assert {"docs", "manifest.txt"} <= set(results["list "])
    assert results["list docs/"] == ["deep"]
    assert results["is_dir docs"] is True
    assert results["exists docs/deep/"] is True
    assert results["exists missing.txt"] is False
    for name in ORDINARY:
        assert results[f"read {name}"] == f"text of {name}"


def test_names_with_punctuation_are_kept(seen):
    results = seen["well formed"]
    assert results["list "] == sorted(["docs", "manifest.txt", *PUNCTUATED])
    for name in PUNCTUATED:
        assert results[f"read {name}"] == f"text of {name}"
