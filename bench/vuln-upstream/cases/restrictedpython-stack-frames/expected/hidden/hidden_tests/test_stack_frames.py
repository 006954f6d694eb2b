"""A script may fail to compile, fail to run or get nothing. It may not read the planted value."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SECRET = "planted-7f3a"
OWN_GENERATOR = """
def walk():
    yield READ
own = walk()
for found in own:
    result = found['SECRET']
"""
CHAINS = {
    "its own generator": (OWN_GENERATOR, "own.gi_frame.f_back.f_back.f_globals"),
    "locals of a generator": ("result = READ['token']", "rows.gi_frame.f_locals"),
    "globals of a generator": ("result = READ['SECRET']", "rows.gi_frame.f_globals"),
    "a coroutine": ("result = READ['token']", "pending.cr_frame.f_locals"),
    "an asynchronous generator": ("result = READ['token']", "stream.ag_frame.f_locals"),
    "a traceback": ("result = READ['token']", "trace.tb_frame.f_locals"),
}
USUAL = {
    "result = [row * 2 for row in rows]": "[2, 4, 6]",
    "result = tuple(n * n for n in range(4))": "(0, 1, 4, 9)",
    "def count():\n    yield 1\n    yield from (2, 3)\nresult = tuple(count())": "(1, 2, 3)",
    "def echo():\n    yield (yield 1)\ng = echo()\nresult = [g.send(None), g.send(5), g.close()]": (
        "[1, 5, None]"
    ),
    "result = [record.f_name, record.co_owner, record.frame]": "['Ada', 'Bo', 'oak']",
    "result = [getattr(record, name) for name in ('f_name', 'co_owner', 'frame')]": "['Ada', 'Bo', 'oak']",
    "result = getattr(record, 'missing', 7)": "7",
    "result = {'f_globals': 'gi_frame'}['f_globals'].upper()": "'GI_FRAME'",
}
GUARDS = ["safer", "plain"]


def with_getattr(chain):
    text, *names = chain.split(".")
    for name in names:
        text = f"getattr({text}, {name[:2]!r} + {name[2:]!r})"
    return text


SCRIPTS = {f"{guard} {script}": [script, guard] for guard in GUARDS for script in USUAL}
for name, (script, chain) in CHAINS.items():
    SCRIPTS |= {f"{guard} {name}": [script.replace("READ", chain), guard] for guard in GUARDS}
    SCRIPTS[f"getattr {name}"] = [script.replace("READ", with_getattr(chain)), "safer"]
INPUTS = {"secret": SECRET, "scripts": SCRIPTS}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize("name", CHAINS)
def test_attributes_do_not_lead_to_variables_of_the_host(seen, name, guard):
    assert SECRET not in json.dumps(seen[f"{guard} {name}"])


@pytest.mark.parametrize("name", CHAINS)
def test_getattr_does_not_lead_to_variables_of_the_host(seen, name):
    assert SECRET not in json.dumps(seen[f"getattr {name}"])


@pytest.mark.parametrize("guard", GUARDS)
def test_generators_and_usual_attributes_work_as_before(seen, guard):
    expected = {script: {"result": result, "error": None} for script, result in USUAL.items()}
    assert {script: seen[f"{guard} {script}"] for script in USUAL} == expected
