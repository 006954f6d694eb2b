import os
import subprocess

import pytest


@pytest.fixture
def run_python():
    """Run Python beside the application, and return what it prints."""

    def run(*arguments, lines=()):
        command = [os.environ["SUBJECT"], "python", *arguments]
        finished = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8")
        assert finished.returncode == 0, finished.stderr[-500:]
        return finished.stdout

    return run
