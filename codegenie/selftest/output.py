"""A selftest as a table, or as JSON Lines."""

from rich.text import Text

from codegenie.report.jsonl import emit
from codegenie.report.terminal import console, plain, table
from codegenie.report.text import counted
from codegenie.selftest.run import SelftestResult
from codegenie.selftest.scenario import CONTAINED, Observation

# On a narrower screen, a row that prints a long outcome twice would break it in the middle.
_FULL_WIDTH = 110


def emit_selftest(result: SelftestResult) -> None:
    """Print a JSON line for each scenario, and then one with the totals."""
    for observation in result.observations:
        scenario = observation.scenario
        fields = {
            "name": scenario.name,
            "does": scenario.does,
            "expected": scenario.expected,
            "observed": observation.observed,
            "detail": observation.detail,
            "ok": observation.ok,
        }
        emit("scenario", fields)
    mismatch_count = sum(not observation.ok for observation in result.observations)
    totals = {
        "ok": mismatch_count == 0,
        "scenarios": len(result.observations),
        "mismatches": mismatch_count,
        "engine": result.engine.model_dump(),
    }
    emit("selftest", totals)


def print_selftest(result: SelftestResult) -> None:
    """Print a row for each scenario, and then the totals."""
    screen = console()
    rows = table("scenario", "expected", "observed", "")
    rows.columns[0].no_wrap = True
    for observation in result.observations:
        scenario = observation.scenario
        observed = _observed_cell(observation, screen.width)
        rows.add_row(scenario.name, scenario.expected, observed, _status_cell(observation))
    screen.print(rows, "")

    engine = result.engine
    ok_count = sum(observation.ok for observation in result.observations)
    total = counted(len(result.observations), "scenario")
    summary = f"{ok_count} of {total} ended as expected on engine {engine.version} ({engine.runtime})."
    screen.print(plain(summary))
    if engine.unenforced:
        screen.print(f"The engine cannot enforce: {', '.join(engine.unenforced)}.")


def _observed_cell(observation: Observation, screen_width: int) -> Text:
    is_long = len(observation.observed) > len(CONTAINED)
    if observation.ok and is_long and screen_width < _FULL_WIDTH:
        return plain("the same")
    return plain(observation.observed)


def _status_cell(observation: Observation) -> Text:
    if observation.ok:
        return plain("ok", "green")
    return plain("MISMATCH", "red")
