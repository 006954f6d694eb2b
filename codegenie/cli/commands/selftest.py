"""The `selftest` command, which checks that the engine isolates."""

import itertools
from typing import TYPE_CHECKING

import typer

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import Output, Runtime, command
from codegenie.report.text import counted

if TYPE_CHECKING:
    from codegenie.selftest.scenario import Observation

app = typer.Typer()


@command(app)
def selftest(output: Output, runtime: Runtime = None) -> None:
    """Does this engine isolate? Try harmless attacks on it."""
    from rich.console import Console

    from codegenie.selftest.output import emit_selftest, print_selftest
    from codegenie.selftest.run import run_selftest
    from codegenie.selftest.table import SCENARIOS

    numbers = itertools.count(1)
    with Console(stderr=True).status("Starting") as status:

        def show_progress(observation: "Observation") -> None:
            status.update(f"{next(numbers)}/{len(SCENARIOS)} {observation.scenario.name}")

        result = run_selftest(SCENARIOS, runtime, show_progress)
    if output.jsonl:
        emit_selftest(result)
    else:
        print_selftest(result)

    mismatches = [_mismatch(observation) for observation in result.observations if not observation.ok]
    if mismatches:
        heading = f"{counted(len(mismatches), 'scenario')} did not end as expected:"
        advice = "`codegenie doctor` says what this engine cannot enforce; docs/security.md explains each."
        raise Exit(Code.BAR_NOT_MET, "\n".join([heading, *mismatches, advice]))


def _mismatch(observation: "Observation") -> str:
    scenario = observation.scenario
    expected = _with_detail(scenario.expected, scenario.detail)
    observed = _with_detail(observation.observed, observation.detail)
    return f"{scenario.name}: expected {expected}, observed {observed}"


def _with_detail(outcome: str, detail: str) -> str:
    if not detail:
        return outcome
    return f"{outcome} ({detail})"
