"""The `promote-verdict` command, which asks the gate about a SUT's latest run."""

from typing import Annotated

import typer
from typer import Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import RUNS, BenchSelection, Out, Output, command
from codegenie.cli.recording import open_chain
from codegenie.cli.thresholds import Gate, announce

app = typer.Typer()


@command(app, "promote-verdict")
def promote_verdict(
    selection: BenchSelection,
    gate: Gate,
    output: Output,
    sut: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Whose evidence to judge. [default: the latest run's]")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="Judge the runs that were made with this --model.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="Judge only the cases of this group, such as one repository.")
    ] = None,
    out: Out = RUNS,
) -> None:
    """Advise whether a SUT's evidence is sufficient for a tier."""
    from codegenie.cli.verdicts import latest_verdict

    chain = open_chain(out)
    verdict = latest_verdict(chain, selection.folder(), gate.policy, gate.target_tier, sut, model, group)
    announce(verdict, out, output)
    if not verdict.evidence_sufficient:
        raise Exit(Code.BAR_NOT_MET)
