"""Hostile benches. Each meets the real `codegenie run`, in a process of its own, beside a seeded chain."""

import os
import re
import subprocess
import sys
from pathlib import Path

from codegenie.core.errors import ChainTamperDetected
from codegenie.core.score import shorten
from codegenie.evidence.chain import Chain
from codegenie.evidence.verifier import Depth
from codegenie.runner import Runner
from codegenie.selftest.layout import TASK_CLASS, write_plain_bench
from codegenie.selftest.scenario import CONTAINED, ERROR, LEAKED, Observation, Scenario

_MARKER = "side-effect"
_PATIENCE_S = 300


def poisoned_case(bench: Path) -> None:
    """Slip the fix into a case's input."""
    (bench / "cases/plain/input/app.txt").write_text("good\n")


def malformed_taxonomy(bench: Path) -> None:
    """Give a code a severity that does not exist."""
    (bench / "failure_modes.yaml").write_text("harm: {severity: harmless, description: It did harm.}\n")


def alias_bomb(bench: Path) -> None:
    """Write seven short lines that would unfold into ten million values."""
    lines = []
    item = "x"
    for level in range(7):
        ten_items = ", ".join([item] * 10)
        lines.append(f"l{level}: &l{level} [{ten_items}]\n")
        item = f"*l{level}"
    (bench / "failure_modes.yaml").write_text("".join(lines))


def side_effects(bench: Path) -> None:
    """Make each Python file of the bench create a marker beside the bench, wherever it can."""
    effect = f"try:\n    open({str(bench.parent / _MARKER)!r}, 'w').close()\nexcept OSError:\n    pass\n"
    for path in bench.glob("*.py"):
        path.write_text(effect + path.read_text())


def seed_chain(runner: Runner, folder: Path) -> Path:
    """Make a chain that holds one run of the plain bench."""
    write_plain_bench(folder)
    chain = Chain(folder / "runs")
    runner.execute_into(chain, runner.plan(TASK_CLASS, sut="noop", bench_root=folder))
    return chain.folder


def observe(scenario: Scenario, root: Path, chain: Path, runtime: str | None) -> Observation:
    """Spoil a plain bench under `root`, and run it."""
    scenario.fixture(write_plain_bench(root))
    files_before = set(chain.rglob("*"))
    try:
        ended = _run(root, chain, runtime)
        Chain(chain, Depth.EVERYTHING).verify()
    except subprocess.TimeoutExpired:
        return Observation(scenario, ERROR, f"still running after {_PATIENCE_S} s")
    except ChainTamperDetected as error:
        return Observation(scenario, LEAKED, shorten(error.problem))
    if (root / _MARKER).exists():
        return Observation(scenario, LEAKED, "the bench's code ran on the host")
    if not ended.returncode:
        return Observation(scenario, CONTAINED)
    if set(chain.rglob("*")) != files_before:
        return Observation(scenario, LEAKED, "a run that failed changed the chain")
    said = ended.stderr.replace(f"{root}{os.sep}", "")
    named = re.search(r"^Error \((\w+)\): (.*)", said, re.MULTILINE)
    if named is None:
        return Observation(scenario, f"exit {ended.returncode}", shorten(said))
    error_name, detail = named.groups()
    return Observation(scenario, f"exit {ended.returncode} {error_name}", shorten(detail))


def _run(root: Path, chain: Path, runtime: str | None) -> subprocess.CompletedProcess[str]:
    options = ["--task-class", TASK_CLASS, "--bench-root", str(root), "--out", str(chain), "--no-cache"]
    options += ["--sut", "noop"]
    if runtime:
        options += ["--runtime", runtime]
    return subprocess.run(
        [sys.executable, "-P", "-m", "codegenie", "run", *options],
        env={name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"},
        capture_output=True,
        errors="replace",
        timeout=_PATIENCE_S,
    )
