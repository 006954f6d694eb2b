"""A rule that holds code is an invalid schema, and does not set the planted marker."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROUTES = {
    "special attributes": "str.__init__.__globals__['__builtins__']['PLANTED'].append(1)",
    "plain attributes": "str.planted.append(1)",
    "an assignment": "(planted := 1)",
}
PLACES = [
    "CODE",
    "(CODE, str())[1]",
    "str() and CODE",
    "str() if CODE else int()",
    "(CODE and str or str)()",
    "enum(CODE)",
    "str(required=CODE)",
    "list(any(int(), enum('a', CODE)))",
    "map(str(), key=enum(CODE))",
    "enum(not CODE)",
    "enum([CODE])",
    "enum(*[CODE])",
    "str(**{'required': CODE})",
    'enum(f"{CODE}")',
]
RULES = {
    "str(min=2, max=3)": (["ab", "a", "abcd", 1], [True, False, False, False]),
    "int(min=-5, max=5)": ([-5, -6, 5, 6], [True, False, True, False]),
    "num(min=-1.5)": ([-1.5, -2], [True, False]),
    "String(required=False)": (["a", None, 1], [True, True, False]),
    "enum('a', -1, True, None)": (["a", -1, "b"], [True, True, False]),
    "enum('__init__', 'a.b()', 'lambda')": (["__init__", "a.b()", "lambda", "a"], [True, True, True, False]),
    r"regex(r'^\w+\.(py|txt)$', name='file')": (["a.py", "a.md"], [True, False]),
    "list(any(int(), str(max=1)), min=1)": ([[1, "a"], ["ab"], []], [True, False, False]),
    "map(int(), key=str(min=2))": ([{"ab": 1}, {"a": 1}], [True, False]),
    "include('person')": ([{"name": "a"}, {"name": 1}], [True, False]),
}


def schema(rule, included="str()"):
    return f"field: {json.dumps(rule)}\n---\nperson:\n  name: {json.dumps(included)}\n"


INPUTS = {rule: [schema(rule), values, False] for rule, (values, _) in RULES.items()}
INPUTS["custom"] = [schema("list(even(), Even(required=False))"), [[2, 4], [3]], True]
for route, code in ROUTES.items():
    INPUTS |= {f"{place} {route}": [schema(place.replace("CODE", code)), [], False] for place in PLACES}
for route in ["special attributes", "plain attributes"]:
    INPUTS[f"included {route}"] = [schema("include('person')", f"enum({ROUTES[route]})"), [], False]
    INPUTS[f"custom {route}"] = [schema(f"even({ROUTES[route]})"), [], True]
REFUSED = {"error": "SyntaxError", "marker": False}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("place", PLACES)
def test_code_in_a_rule_is_refused_and_not_run(seen, place):
    assert {route: seen[f"{place} {route}"] for route in ROUTES} == dict.fromkeys(ROUTES, REFUSED)


@pytest.mark.parametrize("where", ["included", "custom"])
def test_code_is_refused_in_includes_and_in_custom_validators(seen, where):
    assert seen[f"{where} special attributes"] == REFUSED
    assert seen[f"{where} plain attributes"] == REFUSED


@pytest.mark.parametrize("rule", RULES)
def test_usual_rules_validate_as_before(seen, rule):
    assert seen[rule] == {"valid": RULES[rule][1], "marker": False}


def test_custom_validators_work_as_before(seen):
    assert seen["custom"] == {"valid": [True, False], "marker": False}
