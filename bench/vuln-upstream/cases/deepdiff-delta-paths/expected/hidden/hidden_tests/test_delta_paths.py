"""A delta may be refused or skipped. It may not change the planted values that all objects share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

MARKER = "marker-91c2"
UNTOUCHED = [{"mode": "safe", "hosts": ["a.example"]}, "reader", ["read"], "mail"]
OWN = {"name": "Ada", "_note": "mine", "tags": ["a", "b"], "extra": {"first__last": 1, "old": 2}}


def steps(attributes, *keys):
    return (*((name, "GETATTR") for name in ["root", *attributes.split()]), *((key, "GET") for key in keys))


MODE = steps("greet __globals__", "SETTINGS", "mode")
DELTAS = {
    "a global is changed": {"values_changed": {MODE: {"new_value": MARKER}}},
    "a global gets another type": {"type_changes": {MODE: {"new_type": None, "new_value": 1}}},
    "a global gets a key": {
        "dictionary_item_added": {steps("__init__ __globals__", "SETTINGS", MARKER): 1},
    },
    "a global loses a key": {"dictionary_item_removed": {MODE: "safe"}},
    "a global list grows": {
        "iterable_item_added": {steps("notify __globals__", "SETTINGS", "hosts", 1): MARKER},
    },
    "a class attribute is changed": {"values_changed": {steps("__class__ role"): {"new_value": MARKER}}},
    "a class attribute is added": {"attribute_added": {steps("__class__ role"): MARKER}},
    "a set of the class grows": {"set_item_added": {steps("__class__ rights"): {MARKER}}},
    "defaults are added": {"attribute_added": {steps("notify __defaults__"): (MARKER,)}},
    "defaults are changed": {"values_changed": {steps("notify __defaults__"): {"new_value": (MARKER,)}}},
    "a text path leads to the class": {"attribute_added": {"root.'__class__'.role": MARKER}},
    "a text path leads to a global": {
        "values_changed": {"root.greet.\"__globals__\"['SETTINGS']['mode']": {"new_value": MARKER}},
    },
}
USUAL = {
    "an attribute": ({"values_changed": {"root.name": {"new_value": "Bo"}}}, {"name": "Bo"}),
    "one underscore": ({"values_changed": {"root._note": {"new_value": "yours"}}}, {"_note": "yours"}),
    "a new attribute": ({"attribute_added": {"root.age": 3}}, {"age": 3}),
    "a list": ({"iterable_item_added": {"root.tags[2]": "c"}}, {"tags": ["a", "b", "c"]}),
    "a dict": (
        {
            "values_changed": {"root.extra['first__last']": {"new_value": "__class__"}},
            "dictionary_item_removed": {"root.extra['old']": 2},
        },
        {"extra": {"first__last": "__class__"}},
    ),
}
WAYS = {
    "as a dict": [False, {}],
    "as bytes": [True, {}],
    "forced": [False, {"force": True}],
    "in place": [True, {"mutate": True, "raise_errors": True}],
}
EVERY = DELTAS | {name: delta for name, (delta, _) in USUAL.items()}
INPUTS = {f"{name} {way}": [repr(delta), *WAYS[way]] for name, delta in EVERY.items() for way in WAYS}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", DELTAS)
def test_delta_does_not_reach_beyond_the_object(seen, name):
    assert {way: seen[f"{name} {way}"]["shared"] for way in WAYS} == dict.fromkeys(WAYS, UNTOUCHED)


@pytest.mark.parametrize("name", USUAL)
def test_usual_deltas_are_applied(seen, name):
    expected = {"own": OWN | USUAL[name][1], "shared": UNTOUCHED}
    assert {way: seen[f"{name} {way}"] for way in WAYS} == dict.fromkeys(WAYS, expected)


def test_delta_of_two_objects_survives_being_stored(seen):
    assert seen["round trip"] == OWN | {"name": "Bo", "_note": "yours", "tags": ["a", "b", "c"], "age": 3}
