"""The `show` command, which prints a run or one of its cases."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from codegenie.cli.options import RUNS, Out, Output, RunName, command
from codegenie.cli.recording import open_chain
from codegenie.core.errors import ChainTamperDetected, CodegenieError

if TYPE_CHECKING:
    from codegenie.core.record import BenchRunReport, CaseResult
    from codegenie.evidence.chain import Chain

app = typer.Typer()


@command(app)
def show(
    output: Output,
    run: RunName = None,
    case: Annotated[str | None, Argument(help="A case's id, or a part that only one id has.")] = None,
    out: Out = RUNS,
) -> None:
    """Show a run, or one case's diff, checks and logs."""
    from codegenie.report import jsonl, terminal
    from codegenie.report.case import emit_case, print_case

    chain = open_chain(out)
    record, chosen = _choose(chain, run, case)
    if chosen and output.jsonl:
        emit_case(chain, record, chosen)
    elif chosen:
        print_case(chain, record, chosen)
    elif output.jsonl:
        for result in record.per_case:
            jsonl.emit("case", result.model_dump(mode="json"))
        jsonl.emit("aggregate", record.model_dump(mode="json"))
    else:
        terminal.print_run(record, out, pruned=chain.is_pruned(record))


def _choose(chain: "Chain", run: str | None, case: str | None) -> "tuple[BenchRunReport, CaseResult | None]":
    """A lone argument that names no run may name a case of the latest."""
    try:
        link = chain.find(run)
    except ChainTamperDetected:
        raise
    except CodegenieError as no_run:
        record = chain.open(chain.find())
        if run is None or case is not None or (run.isdigit() and not _starts_an_id(record, run)):
            raise
        try:
            return record, _case(record, run)
        except CodegenieError as no_case:
            raise CodegenieError(f"{no_run.problem} {no_case.problem}", no_run.remedy) from None
    record = chain.open(link)
    if case is None:
        return record, None
    return record, _case(record, case)


def _starts_an_id(record: "BenchRunReport", number: str) -> bool:
    """`003` means the case 003-x, but `3` is a mistaken run, not that case or 30-x."""
    return any(case.case_id == number or case.case_id.startswith(f"{number}-") for case in record.per_case)


def _case(record: "BenchRunReport", name: str) -> "CaseResult":
    from codegenie.benches.validation import did_you_mean
    from codegenie.evidence.lists import listed

    cases = {case.case_id: case for case in record.per_case}
    if name in cases:
        return cases[name]
    part = name.rstrip("/").lower()
    containing = [case_id for case_id in cases if part in case_id.lower()]
    starting = [case_id for case_id in containing if case_id.lower().startswith(part)]
    found = starting or containing
    if len(found) == 1:
        return cases[found[0]]
    remedy = f"`codegenie show {record.sequence}` lists its cases."
    if found:
        raise CodegenieError(
            f"{name!r} fits several cases of run {record.sequence}: {listed(found)}.", remedy
        )
    raise CodegenieError(
        f"Run {record.sequence} has no case {name!r}{did_you_mean(name, list(cases))}.", remedy
    )
