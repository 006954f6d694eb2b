"""`compare`."""

from typing import Annotated

import typer
from typer import Argument, Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import RUNS, Out, Output, command
from codegenie.core.errors import CodegenieError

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
    from codegenie.evidence.chain import Chain
    from codegenie.evidence.lists import some_cases
    from codegenie.report.comparison import emit_comparison, print_comparison

    chain = Chain(out)
    found = comparison.compare(chain.open(chain.find(a)), chain.open(chain.find(b)))
    (emit_comparison if output.jsonl else print_comparison)(found)
    if not fail_on_regression:
        return
    if regressions := found.cases("regression"):
        raise Exit(Code.BAR_NOT_MET, f"Run {found.b.sequence} regressed on {some_cases(regressions)}.")
    if found.figures.conclusion == "worse":
        raise Exit(Code.BAR_NOT_MET, f"Run {found.b.sequence} scores lower, by more than chance explains.")
    if unfinished := found.cases("unfinished"):
        raise CodegenieError(
            f"A regression cannot be ruled out: a run did not finish {some_cases(unfinished)}.",
            "Run it again, and compare the new run.",
        )
