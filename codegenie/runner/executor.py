"""Where a run's containers are started. The cache, the cost cap and the chain stay with the coordinator."""

import importlib.util
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

from codegenie.core.case import Limits
from codegenie.core.errors import CodegenieError
from codegenie.grading.grade import grade
from codegenie.grading.job import Grade, GradeJob
from codegenie.runner.solve import SolveJob, solve
from codegenie.sandbox.base import ImageSpec, Sandbox
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.relay import Handler


class Executor(Protocol):
    """Called from many threads. An EngineError from `solve` or `grade` is retried.

    Once the coordinator's `sandbox.stop` is set, both raise Cancelled.
    """

    def prepare(self, needs: Mapping[ImageSpec, Collection[str]]) -> None:
        """Make these images ready, each with these wheels."""

    def capacity(self, limits: Limits) -> int:
        """How many cases with such limits can run at once without starving each other."""

    def solve(self, job: SolveJob, folder: Path, models: Handler | None) -> None:
        """Leave the SUT's answer in `folder`."""

    def grade(self, job: GradeJob, folder: Path, models: Handler | None) -> Grade:
        """Grade the answer in `folder`, and leave the diff and the logs there."""

    def close(self) -> None:
        """Let go of whatever the run held."""


class LocalExecutor:
    """Runs everything in one sandbox."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def prepare(self, needs: Mapping[ImageSpec, Collection[str]]) -> None:
        for image, pins in needs.items():
            self._sandbox.prepare(image)
            self._sandbox.wheelhouse(pins, image)

    def capacity(self, limits: Limits) -> int:
        return slots(self._sandbox.facts.cpus, self._sandbox.facts.memory_mb, limits)

    def solve(self, job: SolveJob, folder: Path, models: Handler | None) -> None:
        solve(self._sandbox, job, folder, models)

    def grade(self, job: GradeJob, folder: Path, models: Handler | None) -> Grade:
        return grade(self._sandbox, job, folder, models)

    def close(self) -> None:
        self._sandbox.settle()


def slots(cpus: float, memory_mb: int, limits: Limits) -> int:
    """Cases at once on one engine: one more than its CPUs allow, since a case also waits for the engine."""
    return max(1, min(int(cpus / max(limits.cpus, 0.5)) + 1, memory_mb // limits.memory_mb))


def open_executor(name: str, sandbox: Sandbox) -> Executor:
    """The executor that `--executor` names."""
    if name == "local":
        return LocalExecutor(sandbox)
    if name != "ray" or not isinstance(sandbox, ContainerSandbox):
        raise CodegenieError(
            f"There is no executor {name!r} for {sandbox.isolation} isolation.",
            "Choose local, or ray with containers.",
        )
    if not importlib.util.find_spec("ray"):
        raise CodegenieError(
            "--executor ray needs Ray.", "Install the extra: pip install '.[ray]', in codegenie's checkout."
        )
    from codegenie.runner.cluster.executor import RayExecutor

    return RayExecutor(sandbox)
