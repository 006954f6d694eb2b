"""The whole selftest. It works in a temporary folder, with no cache and a chain of its own."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from codegenie.core.log import event
from codegenie.core.record import EngineFacts
from codegenie.runner import Runner
from codegenie.sandbox.base import DEFAULT_IMAGE, RUBRIC_IMAGE
from codegenie.selftest import benches, cases, frames
from codegenie.selftest.canaries import planted
from codegenie.selftest.scenario import Observation, Scenario


@dataclass(frozen=True)
class Selftest:
    """Which engine was tested, and what came of each scenario, in the table's order."""

    engine: EngineFacts
    observations: tuple[Observation, ...]


def run_selftest(
    scenarios: Sequence[Scenario],
    runtime: str | None = None,
    on_observation: Callable[[Observation], None] = lambda observation: None,
) -> Selftest:
    """Run the scenarios against the engine that a run would use."""
    observations: dict[str, Observation] = {}

    def note(observation: Observation) -> None:
        name = observation.scenario.name
        observations[name] = observation
        event("selftest.scenario", scenario=name, observed=observation.observed, ok=observation.ok)
        on_observation(observation)

    engine = _prepare(runtime)
    with (
        tempfile.TemporaryDirectory(prefix="codegenie-selftest-") as scratch,
        planted(Path(scratch)) as canaries,
        Runner(runtime=runtime) as runner,
    ):
        if in_containers := [each for each in scenarios if each.actor not in ("stream", "bench")]:
            cases.observe_all(runner, in_containers, canaries, Path(scratch), note)
        for scenario in scenarios:
            if scenario.actor == "stream":
                note(frames.observe(scenario))
        if hostile_benches := [each for each in scenarios if each.actor == "bench"]:
            chain = benches.seed_chain(runner, Path(scratch, "seed"))
            for scenario in hostile_benches:
                note(benches.observe(scenario, Path(scratch, scenario.name), chain, runtime))
    return Selftest(engine, tuple(observations[scenario.name] for scenario in scenarios))


def _prepare(runtime: str | None) -> EngineFacts:
    """Build the images first: a pull may need the user's own Docker config, not the planted one."""
    with Runner(runtime=runtime) as runner:
        for image in (DEFAULT_IMAGE, RUBRIC_IMAGE):
            runner.sandbox.prepare(image)
        return runner.sandbox.facts
