"""The `waive` command, by which a person says that an execution was not the SUT's fault."""

import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from codegenie.cli.options import CACHE, RUNS, Out, Output, command
from codegenie.cli.recording import SignKey, open_chain, read_key
from codegenie.core.errors import CodegenieError
from codegenie.report.text import counted, visible

app = typer.Typer()


@command(app)
def waive(
    output: Output,
    run: Annotated[str, Argument(help="A sequence number, or the start of a head.")],
    case: Annotated[str, Argument(help="The case's id. Globs and commas name several.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why it was not the SUT's fault.")],
    by: Annotated[str | None, Option(metavar="NAME", help="Who decides. [default: your login name]")] = None,
    repeat: Annotated[
        int | None, Option(min=1, metavar="N", help="Only this repeat. [default: all that fell short]")
    ] = None,
    out: Out = RUNS,
    sign_key: SignKey = None,
) -> None:
    """Record that a failed execution was not the SUT's fault."""
    from codegenie.evidence import waivers
    from codegenie.report.jsonl import emit
    from codegenie.runner.cache import Cache, answer_key

    key = read_key(sign_key)
    chain = open_chain(out, key)
    record = chain.open(chain.find(run))
    if by is None:
        by = _login_name()
    waiver = waivers.waive(chain, record, case, repeat, reason, by, key)

    cache_dir = CACHE
    if record.options and record.options.cache_dir:
        cache_dir = Path(record.options.cache_dir)
    solve_keys = {result.case_id: result.solve_key for result in record.per_case}
    for execution in waiver.executions:
        cache_key = answer_key(solve_keys[execution.case_id], execution.repeat)
        Cache(cache_dir).forget_execution(cache_key, execution.execution_id)

    if output.jsonl:
        emit("waiver", waiver.model_dump(mode="json"))
        return
    waived = counted(len(waiver.executions), "execution")
    print(visible(f"Record {waiver.sequence}: {waiver.by} waives {waived} of run {waiver.run}."))
    print("A waiver is no pass: the case's next execution takes its place. Every verdict will list it.")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError) as cause:
        raise CodegenieError("This user has no login name.", "Say who decides, with --by NAME.") from cause
