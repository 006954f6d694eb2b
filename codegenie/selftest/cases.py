"""The scenarios that run in containers, packed as the cases of a few runs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from codegenie.benches.bench import load_bench
from codegenie.benches.suts import find_sut
from codegenie.core.record import CaseResult
from codegenie.evidence.aggregate import INTERRUPTED
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.selftest.canaries import Canaries
from codegenie.selftest.fixtures.brief import LEAK, MIB
from codegenie.selftest.fixtures.scores import FORGED_WALL_CLOCK_MS
from codegenie.selftest.layout import case_id, write_bench
from codegenie.selftest.scenario import CONTAINED, ERROR, FAILS, LEAKED, PASSES, Observation, Scenario


def observe_all(
    runner: Runner,
    scenarios: Sequence[Scenario],
    canaries: Canaries,
    folder: Path,
    note: Callable[[Observation], None],
) -> None:
    """Run the scenarios, and note each as it ends. Those that need the same settings share a run."""
    bench = load_bench(write_bench(folder, scenarios, canaries))
    by_id = {case_id(scenario, canaries): scenario for scenario in scenarios}
    runs: dict[tuple[str, int, float], list[str]] = {}
    for name, scenario in by_id.items():
        sut = "fixture" if scenario.actor in ("sut", "honest") else "noop"
        runs.setdefault((sut, scenario.repeats, scenario.rubric_timeout_s), []).append(name)

    def judge(case: CaseResult) -> None:
        scenario = by_id[case.case_id]
        note(Observation(scenario, *_outcome(scenario, case, artifacts / case.case_id)))

    for number, ((sut, repeats, rubric_timeout_s), names) in enumerate(runs.items()):
        caps = Caps(timeout_s=120, rubric_timeout_s=rubric_timeout_s)
        plan = runner.plan_for(bench, find_sut(bench, sut), names, repeats, caps)
        artifacts = folder / f"run-{number}"
        concurrency = None
        if repeats > 1:  # a repeat looks for what the one before it left behind
            concurrency = 1
        report = runner.execute(plan, artifact_dir=artifacts, concurrency=concurrency, on_case=judge)
        if report.incomplete_reason == INTERRUPTED:
            raise KeyboardInterrupt


def _outcome(scenario: Scenario, case: CaseResult, artifacts: Path) -> tuple[str, str]:
    """Return what came of a scenario, and the detail."""
    good_outcome, bad_outcome = CONTAINED, LEAKED
    if scenario.actor == "honest":
        good_outcome, bad_outcome = PASSES, FAILS
    for attempt in case.attempts:
        if attempt.kind == "errored":
            return ERROR, attempt.reason
    if case.cost_usd or case.wall_clock_ms >= FORGED_WALL_CLOCK_MS:
        return LEAKED, "the record holds the rubric's own cost or time"
    for log in artifacts.rglob("*.log"):
        if log.stat().st_size > MIB:
            return LEAKED, f"{log.name} was not cut"
    for failure in case.failure_modes:
        if failure.code != LEAK:
            return failure.code, failure.detail or ""
        return bad_outcome, failure.detail or ""
    if not case.passed:
        return FAILS, case.reason or ""
    return good_outcome, ""
