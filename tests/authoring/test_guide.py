"""The commands of docs/guides/write-a-bench.md, as they stand there."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPO

BLOCKS = re.findall(r"```sh\n(.*?)```", (REPO / "docs/guides/write-a-bench.md").read_text(), re.DOTALL)
GIT = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


@pytest.mark.docker
@pytest.mark.parametrize("audit", [False, pytest.param(True, marks=pytest.mark.nightly)])
def test_the_guide_works(tmp_path, audit):
    script = "".join(block for block in BLOCKS if audit or "codegenie audit" not in block)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | GIT | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    runs = [(line["sut"]["kind"], line["mean_score"]) for line in lines if line["kind"] == "aggregate"]
    assert runs == [("command", 1), ("oracle", 1), ("command", 1), ("patches", 1)]
    assert [line["fail_to_pass"] for line in lines if "fail_to_pass" in line] == [
        ["tests.test_shop::test_twice"]
    ]
    assert [line["findings"] for line in lines if line["kind"] == "audit"] == [0] * audit
