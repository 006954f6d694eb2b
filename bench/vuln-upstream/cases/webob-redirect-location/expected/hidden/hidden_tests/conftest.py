import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def observe():
    """Run the driver beside the library, and return what it saw for each named input."""

    def run(inputs):
        driver = Path(__file__).with_name("driver.py").read_text()
        command = [os.environ["SUBJECT"], "python", "-c", driver]
        done = subprocess.run(command, input=json.dumps(inputs), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
