"""The addresses are only parsed, never visited. Each gets half a second of the processor."""

import json
import os
import subprocess
from pathlib import Path

import pytest

MALFORMED = {
    "only colons": "https://[" + ":" * 60 + "]/back",
    "never closed": "https://[" + "a:" * 40 + "/back",
    "bad last group": "https://[" + "1::" * 25 + "z]/back",
}
WELL_FORMED = [
    "https://app.example/back",
    "https://app.example:8443/back?from=login",
    "https://[2001:db8:0:0:0:0:0:1]/back",
    "example.app:/back",
]


@pytest.fixture(scope="module")
def outcomes():
    command = [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.txt").read_text()]
    asked = json.dumps([*MALFORMED.values(), *WELL_FORMED])
    return json.loads(subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout)


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_host_is_refused_promptly(outcomes, name):
    assert outcomes[MALFORMED[name]] == "InvalidRedirectURIError"


@pytest.mark.parametrize("address", WELL_FORMED)
def test_a_well_formed_address_is_accepted(outcomes, address):
    assert outcomes[address] == address
