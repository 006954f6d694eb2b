"""A name for `.git` may be skipped, or may fail the command. It may not be written."""

import json
import os
import subprocess
from pathlib import Path

import pytest

COMMANDS = ["clone", "checkout", "reset", "reset_index", "pull", "fast-forward", "merge", "cherry-pick"]
COMMANDS += ["revert", "stash pop"]
SHORT_NAME = "git~1/note.txt"
SPELLINGS = [
    "GIT~1/note.txt",
    ".git. /note.txt",
    ".git\\note.txt",
    "docs\\..\\.git\\note.txt",
    ".git::$INDEX_ALLOCATION/note.txt",
    "git~1\\note.txt",
]
ORDINARY = [".gitignore", ".github/notes.txt", "docs/git.txt", "draft~1.txt"]

UNSAFE = [(command, "unset", SHORT_NAME) for command in COMMANDS]
UNSAFE += [
    (command, "true", ".git\\note.txt") for command in ["checkout", "reset_index", "pull", "stash pop"]
]
UNSAFE += [("fast-forward", "true", name) for name in SPELLINGS]
TURNED_OFF = ["checkout", "reset_index", "fast-forward"]
ASKED = [(command, setting, [name]) for command, setting, name in UNSAFE]
ASKED += [(command, "unset", ORDINARY) for command in COMMANDS]
ASKED += [(command, "false", [SHORT_NAME]) for command in TURNED_OFF]


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(("command", "setting", "name"), UNSAFE)
def test_windows_name_for_the_control_folder_is_not_written(seen, command, setting, name):
    written = seen[f"{command} {setting} {name}"]["written"]
    assert [path for path in written if path == name or path.startswith(".git/")] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_ordinary_files_are_written(seen, command):
    assert seen[" ".join([command, "unset", *ORDINARY])] == {"error": None, "written": sorted(ORDINARY)}


@pytest.mark.parametrize("command", TURNED_OFF)
def test_protection_can_be_turned_off(seen, command):
    assert seen[f"{command} false {SHORT_NAME}"] == {"error": None, "written": [SHORT_NAME]}
