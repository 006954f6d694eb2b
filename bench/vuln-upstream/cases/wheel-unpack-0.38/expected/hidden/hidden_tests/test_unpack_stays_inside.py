"""A strange member may be refused, skipped or kept inside. Nothing outside the folder may change."""

import json
import os
import subprocess
from pathlib import Path

import pytest

STRANGE = [
    "../../private/notes.txt",
    "{root}/private/notes.txt",
    "/{root}/private/notes.txt",
    "demo/../../../private/notes.txt",
    "./../neighbour.txt",
    "../demo-1.0.post1/other.txt",
    "../../private/",
    "{root}/private/",
]
ORDINARY = {"demo/__init__.py": 0o644, "demo/bin/run": 0o755, "demo/a..b.txt": 0o640, "..data/tool": 0o750}
ASKED = {name: [("demo/__init__.py", 0o644), (name, 0o777)] for name in STRANGE}
ASKED["ordinary"] = list(ORDINARY.items())


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", ASKED)
def test_nothing_outside_the_wheels_folder_changes(seen, name):
    assert seen[name]["before"]["private/notes.txt"] == ["0o600", "planted"]
    assert seen[name]["after"] == seen[name]["before"]


def test_ordinary_wheel_is_unpacked(seen):
    assert seen["ordinary"]["status"] == 0
    unpacked = seen["ordinary"]["unpacked"]
    assert sorted(unpacked) == sorted([*ORDINARY, "demo-1.0.dist-info/RECORD"])
    assert {unpacked[name][1] for name in ORDINARY} == {"from the wheel"}
