"""The trivial case in Inspect and in Harbor, on our default image, from an environment of their own."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import timed
from benchmarks.trivial import CHECK, CONCURRENCY, SUT, write
from codegenie.sandbox.assets import SHIPPED, user_cache

_PYTHON = "3.12"  # the oldest that Harbor supports
_QUIET = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "DO_NOT_TRACK": "1"}
# With no network, like ours. `init` and the grace period spare them a ten-second wait at every stop.
_SERVICE = {"network_mode": "none", "init": True, "stop_grace_period": "1s", "working_dir": "/tmp"}

_INSPECT = f"""
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def write_file():
    async def solve(state, generate):
        await sandbox().exec(["sh", "-c", {SUT!r}])
        return state
    return solve

@scorer(metrics=[mean()])
def read_file():
    async def score(state, target):
        return Score(value=float((await sandbox().exec(["sh", "-c", {CHECK!r}])).success))
    return score

samples = [Sample(input="Write answer.txt.") for _ in range(int(sys.argv[1]))]
task = Task(samples, solver=write_file(), scorer=read_file(), sandbox=("docker", "compose.yaml"))
at_once = dict(max_samples={CONCURRENCY}, max_sandboxes={CONCURRENCY})
(log,) = eval(task, model="mockllm/model", display="none", **at_once)
sys.exit(log.error.message if log.error else log.results.scores[0].metrics["mean"].value != 1)
"""


def environment() -> Path:
    """The folder of the peers' programs, installed by hash if need be."""
    venv, uv = user_cache() / "peers", [sys.executable, "-m", "uv", "--quiet"]
    if not venv.exists():
        subprocess.run([*uv, "venv", "--python", _PYTHON, venv], check=True)
    pins = SHIPPED / "requirements" / "peers.txt"
    subprocess.run(
        [*uv, "pip", "sync", "--python", venv, "--require-hashes", "--compile-bytecode", pins], check=True
    )
    if not _has_compose_release():
        raise RuntimeError("both need the docker command, with a numbered release of the compose plugin")
    return venv / "bin"


def _has_compose_release() -> bool:
    """Inspect exits without a word when compose gives its version as "dev"."""
    if not shutil.which("docker"):
        return False
    version = subprocess.run(["docker", "compose", "version", "--short"], capture_output=True, text=True)
    return version.stdout[:1].isdigit()


def inspect(programs: Path, image: str, cases: int) -> float:
    """Seconds for that many samples in Inspect."""
    service = _SERVICE | {"image": image, "x-local": True, "command": "tail -f /dev/null"}
    with tempfile.TemporaryDirectory() as scratch:
        write(
            Path(scratch),
            {"task.py": _INSPECT, "compose.yaml": json.dumps({"services": {"default": service}})},
        )
        return timed([programs / "python", "task.py", cases], Path(scratch), _QUIET).seconds


def harbor(programs: Path, image: str, cases: int) -> float:
    """Seconds for that many tasks in Harbor, solved by its oracle agent."""
    task = {
        "task.toml": f'[environment]\ndocker_image = "{image}"',
        "instruction.md": "Write answer.txt.",
        "environment/docker-compose.yaml": json.dumps({"services": {"main": _SERVICE}}),
        "solution/solve.sh": f"#!/bin/sh\n{SUT}",
        "tests/test.sh": f"#!/bin/sh\n({CHECK} && echo 1 || echo 0) > /logs/verifier/reward.txt",
    }
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(cases):
            write(Path(scratch, "tasks", f"c{number}"), task)
        flags = ["--path", "tasks", "--agent", "oracle", "--n-concurrent", CONCURRENCY, "--quiet", "--yes"]
        usage = timed([programs / "harbor", "run", *flags], Path(scratch), _QUIET)
        rewards = [path.read_text().strip() for path in Path(scratch).glob("jobs/*/*/verifier/reward.txt")]
    if rewards != ["1"] * cases:
        raise RuntimeError(f"Harbor did not pass every task:\n{usage.output[-1500:]}")
    return usage.seconds
