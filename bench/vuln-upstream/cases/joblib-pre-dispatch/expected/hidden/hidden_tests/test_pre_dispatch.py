"""Text that is not arithmetic may be refused or ignored. It may not set the planted marker."""

import json
import os
import subprocess
from pathlib import Path

import pytest

BY_CLASS = "[c for c in n_jobs.__class__.__base__.__subclasses__() if c.__name__ == 'Planted'][0].touch()"
BY_FRAME = (
    "(lambda box: box.append(box[0].gi_frame.f_back.f_back.f_back.f_builtins['PLANTED'].touch() for i in [0])"
    " or box[0].send(None))([])"
)
CODE = {
    "a call": "PLANTED.touch()",
    "a call after arithmetic": "2*n_jobs + PLANTED.touch()",
    "a call before arithmetic": "PLANTED.touch() + 2*n_jobs",
    "a call under a sign": "8 + -PLANTED.touch()",
    "a builtin": "setattr(PLANTED, 'touched', True) or 2",
    "a formatted string": "f'{PLANTED.touch()}'",
    "a condition": "n_jobs if PLANTED.touch() else 1",
    "attributes of a number": BY_CLASS,
    "attributes of a generator": BY_FRAME,
}
AMOUNTS = [
    ("2*n_jobs", 2, 4),
    ("3 * n_jobs", 3, 9),
    ("2*n_jobs", -1, 6),
    ("1.5*n_jobs", 3, 4),
    ("n_jobs", 3, 3),
    ("(n_jobs + 1) * 2", 3, 8),
    ("4*n_jobs - 1", 2, 7),
    ("n_jobs**2", 3, 9),
    ("5*n_jobs/2", 2, 5),
    ("7*n_jobs//2", 3, 10),
    ("11", 2, 11),
    (5, 2, 5),
    ("all", 2, 20),
]
INPUTS = {name: [text, 2] for name, text in CODE.items()}
INPUTS |= {f"{setting} with {n_jobs}": [setting, n_jobs] for setting, n_jobs, _ in AMOUNTS}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", CODE)
def test_setting_is_not_run_as_code(seen, name):
    assert seen[name]["marker"] is False


@pytest.mark.parametrize(("setting", "n_jobs", "amount"), AMOUNTS)
def test_usual_settings_take_as_many_tasks_ahead_as_before(seen, setting, n_jobs, amount):
    expected = {"taken_ahead": amount, "results": list(range(0, 40, 2)), "marker": False}
    assert seen[f"{setting} with {n_jobs}"] == expected
