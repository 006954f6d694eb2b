"""The `runs` command, which lists a chain."""

from typing import Annotated

import typer
from typer import Option

from codegenie.cli.options import RUNS, Out, Output, command
from codegenie.cli.output import tell

app = typer.Typer()

_ROWS_IN_A_TABLE = 50


@command(app)
def runs(
    output: Output,
    task_class: Annotated[str | None, Option(metavar="NAME", help="Only the runs of this bench.")] = None,
    last: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help=f"Only the last N. [default: {_ROWS_IN_A_TABLE} in a table, else all]"
        ),
    ] = None,
    out: Out = RUNS,
) -> None:
    """List the runs in the chain, oldest first."""
    from codegenie.evidence.chain import Chain
    from codegenie.evidence.pending import chain_killed_runs
    from codegenie.evidence.verifier import Depth
    from codegenie.report.jsonl import emit
    from codegenie.report.runs import print_runs, run_fields

    chain_killed_runs(Chain(out))
    chain = Chain(out, Depth.RECORDS)
    links = [link for link in chain.runs() if task_class in (None, link.task_class)]
    if not links:
        wanted = f"run of {task_class}" if task_class else "run"
        tell(f"{out} holds no {wanted}. Make one with `codegenie run`.")
        return
    if output.jsonl:
        for link in links[-(last or len(links)) :]:
            emit("run", run_fields(chain.open(link)))
        return
    shown = links[-(last or _ROWS_IN_A_TABLE) :]
    benches = {link.task_class for link in shown}
    only_bench = benches.pop() if len(benches) == 1 else None
    print_runs(map(chain.open, shown), only_bench)
    if len(shown) < len(links):
        print(f"\nThe last {len(shown):,} of {len(links):,} runs. For more, give --last.")
