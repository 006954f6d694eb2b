"""The `compare` command, which pairs two runs case by case."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import RUNS, Out, Output, command
from codegenie.cli.recording import open_chain
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.evidence.comparison import Comparison

app = typer.Typer()


@command(app)
def compare(
    output: Output,
    a: Annotated[str, Argument(help="The run before: a sequence number, or the start of a head.")],
    b: Annotated[str | None, Argument(help="The run after. [default: latest]")] = None,
    fail_on_regression: Annotated[
        bool,
        Option(
            "--fail-on-regression", help="Exit 7 if a case no longer passes, or B is worse beyond chance."
        ),
    ] = False,
    out: Out = RUNS,
) -> None:
    """Compare two runs, case by case."""
    from codegenie.evidence import comparison
    from codegenie.report.comparison import emit_comparison, print_comparison

    chain = open_chain(out)
    before = chain.open(chain.find(a))
    after = chain.open(chain.find(b))
    compared = comparison.compare(before, after)
    if output.jsonl:
        emit_comparison(compared)
    else:
        print_comparison(compared)
    if fail_on_regression:
        _require_no_regression(compared)


def _require_no_regression(compared: "Comparison") -> None:
    from codegenie.evidence.lists import some_cases

    regressions = compared.cases("regression")
    if regressions:
        raise Exit(Code.BAR_NOT_MET, f"Run {compared.b.sequence} regressed on {some_cases(regressions)}.")
    if compared.figures.conclusion == "worse":
        raise Exit(Code.BAR_NOT_MET, f"Run {compared.b.sequence} scores lower, by more than chance explains.")
    unfinished = compared.cases("unfinished")
    if unfinished:
        raise CodegenieError(
            f"A regression cannot be ruled out: a run did not finish {some_cases(unfinished)}.",
            "Run it again, and compare the new run.",
        )
