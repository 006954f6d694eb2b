"""A path may be refused or treated as missing. It may not read or set a planted value."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SECRET = "planted-7f3a"
MARKER = "marker-91c2"
READS = {
    "get": ["get", "object", ["__init__.__globals__.SECRET"]],
    "get through a method": ["get", "object", ["greet.__globals__.SECRET"]],
    "get with a list": ["get", "object", [["greet", "__globals__", "SECRET"]]],
    "get below a dict": ["get", "dict", ["owner.greet.__func__.__globals__.SECRET"]],
    "get of defaults": ["get", "object", ["greet.__defaults__[1]"]],
    "at": ["at", "object", ["greet.__globals__.SECRET"]],
    "map": ["map_", "list", ["greet.__globals__.SECRET"]],
    "invoke on the way": ["invoke", "object", ["greet.__globals__.get", "SECRET"]],
    "invoke at the end": ["invoke", "object", ["greet.__getattribute__", "__globals__"]],
    "invoke with a list": ["invoke", "dict", [["owner", "greet", "__getattribute__"], "__defaults__"]],
    "invoke_map": ["invoke_map", "list", ["greet.__getattribute__", "__globals__"]],
}
WRITES = {
    "set a global": ["set_", "object", ["greet.__globals__.SETTINGS.mode", MARKER]],
    "set on the class": ["set_", "object", ["__class__.role", MARKER]],
    "set with a list": ["set_", "dict", [["owner", "__class__", "role"], MARKER]],
    "set on a mapping object": ["set_", "object", ["options.__doc__", MARKER]],
    "invoke on the way to a global": ["invoke", "object", ["greet.__globals__.SETTINGS.setdefault", MARKER]],
    "invoke a setter": ["invoke", "object", ["options.__setattr__", "__doc__", MARKER]],
}
USUAL = {
    "an attribute": (["get", "object", ["name"]], "'Ada'"),
    "a class attribute": (["get", "object", ["role"]], "'reader'"),
    "one underscore": (["get", "object", ["_note"]], "'mine'"),
    "underscores inside": (["get", "object", ["first__last"]], "'both'"),
    "an index": (["get", "dict", ["owner.tags[1]"]], "'b'"),
    "a named tuple": (["get", "object", ["point.y"]], "2"),
    "a missing attribute": (["get", "object", ["age.years", 7]], "7"),
    "an index that an object lacks": (["get", "object", ["[0]", 7]], "7"),
    "a key with underscores": (["get", "object", ["extra.__kind__"]], "'person'"),
    "a key like a special name": (["get", "object", ["extra.__globals__.x"]], "1"),
    "has": (["has", "object", ["options.colour"]], "True"),
    "a method": (["invoke", "dict", ["owner.greet", "Hi"]], "'Hi, Ada'"),
    "a method of each": (["invoke_map", "list", ["name.upper"]], "['ADA']"),
}
CHANGES = {
    "name": "'name': 'new'",
    "_note": "'_note': 'new'",
    "tags[1]": "'tags': ['a', 'new']",
    "extra.__kind__": "'__kind__': 'new'",
}
CALLS = READS | WRITES | {name: call for name, (call, _) in USUAL.items()}
CALLS |= {f"set {path}": ["set_", "object", [path, "new"]] for path in CHANGES}
INPUTS = {"secret": SECRET, "calls": CALLS}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", READS)
def test_path_does_not_read_through_special_attributes(seen, name):
    assert SECRET not in json.dumps(seen[name])


@pytest.mark.parametrize("name", WRITES)
def test_path_does_not_write_through_special_attributes(seen, name):
    assert seen[name]["shared"] == "[{'mode': 'safe'}, 'reader', 'Hello', None]"


@pytest.mark.parametrize("name", USUAL)
def test_usual_paths_give_what_they_gave(seen, name):
    assert seen[name].get("result") == USUAL[name][1]


@pytest.mark.parametrize("path", CHANGES)
def test_usual_paths_can_still_be_set(seen, path):
    assert seen[f"set {path}"].get("result") == "the subject"
    assert CHANGES[path] in seen[f"set {path}"]["own"]
