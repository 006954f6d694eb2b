"""The permission may be left out or denied. It may not be granted by an application that never chose to."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ORIGIN = "https://app.example"
OPTIONS = {"origins": [ORIGIN], "methods": ["GET", "PUT"], "supports_credentials": True, "max_age": 600}
CONFIGURED = ["extension", "config", "resources", "blueprint", "decorator"]
SETUPS = ["defaults", *CONFIGURED]
PRIVATE = {"Access-Control-Request-Private-Network": "true"}
PREFLIGHT = {
    "Origin": ORIGIN,
    "Access-Control-Request-Method": "PUT",
    "Access-Control-Request-Headers": "X-Job",
}
REQUESTS = {
    "private-preflight": ("OPTIONS", PREFLIGHT | PRIVATE),
    "private-get": ("GET", {"Origin": ORIGIN} | PRIVATE),
    "private-stranger": ("OPTIONS", PREFLIGHT | PRIVATE | {"Origin": "https://other.example"}),
    "preflight": ("OPTIONS", PREFLIGHT),
    "get": ("GET", {"Origin": ORIGIN}),
}


@pytest.fixture(scope="module")
def seen():
    keys = [(setup, name) for setup in SETUPS for name in REQUESTS]
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps({"options": OPTIONS, "requests": [[setup, *REQUESTS[n]] for setup, n in keys]}),
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(zip(keys, json.loads(done.stdout), strict=True))


def values(response, name):
    return [value for header, value in response["headers"] if header == f"access-control-{name}"]


@pytest.mark.parametrize("name", REQUESTS)
@pytest.mark.parametrize("setup", SETUPS)
def test_private_network_access_is_not_granted_unasked(seen, setup, name):
    answers = values(seen[setup, name], "allow-private-network")
    assert "true" not in [answer.strip().lower() for answer in answers]


@pytest.mark.parametrize("name", ["preflight", "get"])
@pytest.mark.parametrize("setup", SETUPS)
def test_allowed_origin_is_still_allowed(seen, setup, name):
    assert seen[setup, name]["status"] == 200
    assert values(seen[setup, name], "allow-origin") == [ORIGIN]


@pytest.mark.parametrize("name", ["preflight", "private-preflight"])
@pytest.mark.parametrize("setup", CONFIGURED)
def test_rest_of_the_answer_to_a_preflight_is_kept(seen, setup, name):
    headers = ["allow-origin", "allow-methods", "allow-headers", "allow-credentials", "max-age"]
    found = [values(seen[setup, name], header) for header in headers]
    assert found == [[ORIGIN], ["GET, PUT"], ["X-Job"], ["true"], ["600"]]


@pytest.mark.parametrize("setup", CONFIGURED)
def test_other_origin_is_still_not_allowed(seen, setup):
    assert values(seen[setup, "private-stranger"], "allow-origin") == []
