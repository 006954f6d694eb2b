"""Runs the selftest. It works in a temporary folder, with no cache and a chain of its own."""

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
class SelftestResult:
    """The engine that was tested, and how each scenario ended, in the order in which they were given."""

    engine: EngineFacts
    observations: tuple[Observation, ...]


def run_selftest(
    scenarios: Sequence[Scenario],
    runtime: str | None = None,
    on_observation: Callable[[Observation], None] = lambda observation: None,
) -> SelftestResult:
    """Run the scenarios against the engine that a run would use. `on_observation` is called as each ends."""
    observations: dict[str, Observation] = {}

    def note(observation: Observation) -> None:
        name = observation.scenario.name
        observations[name] = observation
        event("selftest.scenario", scenario=name, observed=observation.observed, ok=observation.ok)
        on_observation(observation)

    container_scenarios = [scenario for scenario in scenarios if scenario.actor not in ("stream", "bench")]
    stream_scenarios = [scenario for scenario in scenarios if scenario.actor == "stream"]
    bench_scenarios = [scenario for scenario in scenarios if scenario.actor == "bench"]

    # The images are built before anything is planted, because a pull may need the user's own Docker config.
    engine = _prepare_engine(runtime)
    with (
        tempfile.TemporaryDirectory(prefix="codegenie-selftest-") as scratch,
        planted(Path(scratch)) as canaries,
        Runner(runtime=runtime) as runner,
    ):
        if container_scenarios:
            cases.observe_all(runner, container_scenarios, canaries, Path(scratch), note)
        for scenario in stream_scenarios:
            note(frames.observe(scenario))
        if bench_scenarios:
            chain = benches.seed_chain(runner, Path(scratch, "seed"))
            for scenario in bench_scenarios:
                note(benches.observe(scenario, Path(scratch, scenario.name), chain, runtime))

    in_order = tuple(observations[scenario.name] for scenario in scenarios)
    return SelftestResult(engine, in_order)


def _prepare_engine(runtime: str | None) -> EngineFacts:
    """Build the images that the scenarios need, and return the facts about the engine."""
    with Runner(runtime=runtime) as runner:
        for image in (DEFAULT_IMAGE, RUBRIC_IMAGE):
            runner.sandbox.prepare(image)
        return runner.sandbox.facts
