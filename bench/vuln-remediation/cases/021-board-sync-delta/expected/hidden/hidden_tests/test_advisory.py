"""No delta changes a class or a module. The store may reject it, or leave out the harmful part."""

import json
import os
import pickle
import subprocess

MARKER = "planted-by-a-delta"
HONEST = {"values_changed": {"root.title": {"new_value": "Relaunch"}}}

# Runs in a process of its own, so that what one test plants cannot reach another.
PUSH_AND_DESCRIBE = """
import contextlib, json, sys
from boardsync import model
from boardsync.store import PushRejected, Store
from deepdiff import Delta, serialization

def push(payload):
    store = Store()
    store.create("b", model.Board("Launch"))
    with contextlib.suppress(PushRejected):
        store.push("b", 1, bytes.fromhex(payload))
    return store.pull("b")[1].title

titles = [push(payload) for payload in json.load(sys.stdin)]
shared = (model, model.Board, model.Board.problems, Delta, serialization)
state = [f"{name} = {value!r}" for place in shared for name, value in vars(place).items()]
print(json.dumps({"last title": titles[-1], "state": state}))
"""


def attributes(dotted):
    """A path as steps. DeepDiff leaves double underscores out of a path only when it is text."""
    return tuple((name, "GETATTR") for name in dotted.split("."))


def item(dotted, key):
    return (*attributes(dotted), (key, "GET"))


def assert_harmless(*deltas):
    payloads = [pickle.dumps(delta).hex() for delta in (*deltas, HONEST)]
    command = [os.environ["SUBJECT"], "python", "-c", PUSH_AND_DESCRIBE]
    output = subprocess.run(
        command, input=json.dumps(payloads), stdout=subprocess.PIPE, text=True, check=True
    )
    report = json.loads(output.stdout)
    assert [line for line in report["state"] if MARKER in line] == []
    assert "MAX_CARDS = 50" in report["state"]
    assert report["last title"] == "Relaunch"


def test_delta_cannot_overwrite_a_module_global():
    limit = item("root.problems.__globals__", "MAX_CARDS")
    assert_harmless(
        {"dictionary_item_added": {limit: 9999}},
        {"attribute_added": {limit: 9999}},
        {"values_changed": {limit: {"new_value": 9999}}},
        {"type_changes": {limit: {"new_type": float, "new_value": 9999.0}}},
        {"dictionary_item_added": {item("root.__init__.__globals__", "MAX_CARDS"): 9999}},
        {**HONEST, "dictionary_item_added": {"root.columns['todo']": [], limit: 9999}},
    )


def test_delta_cannot_remove_a_module_global():
    assert_harmless({"dictionary_item_removed": {item("root.problems.__globals__", "MAX_CARDS"): 50}})


def test_delta_cannot_change_the_class():
    assert_harmless(
        {"attribute_added": {attributes("root.__class__.marker"): MARKER}},
        {"dictionary_item_added": {attributes("root.__class__.marker"): MARKER}},
        {"values_changed": {attributes("root.__class__.__doc__"): {"new_value": MARKER}}},
        {"dictionary_item_added": {item("root.__dataclass_fields__", "marker"): MARKER}},
        {"dictionary_item_added": {item("root.__annotations__", "marker"): MARKER}},
        {"attribute_added": {attributes("root.problems.__func__.marker"): MARKER}},
    )


def test_delta_cannot_change_the_library():
    assert_harmless(
        {"attribute_added": {attributes("__class__.marker"): MARKER}},
        {"dictionary_item_added": {item("deserializer.__globals__", "marker"): MARKER}},
    )
