"""The `verify` command, which hashes every record and artifact of a chain."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from codegenie.cli.options import RUNS, Out, Output, command
from codegenie.cli.output import tell
from codegenie.core.errors import ChainTamperDetected, CodegenieError
from codegenie.report.text import counted

if TYPE_CHECKING:
    from codegenie.evidence.links import Link

app = typer.Typer()


@command(app)
def verify(
    output: Output,
    out: Out = RUNS,
    expect_head: Annotated[
        str | None,
        Option(metavar="HEX", help="The head that you noted earlier: reveals a cut or rewritten chain."),
    ] = None,
    public_key: Annotated[
        Path | None, Option(metavar="FILE", help="Every record must be signed by this Ed25519 key.")
    ] = None,
) -> None:
    """Check the chain of records, and their artifacts."""
    from codegenie.evidence.links import pruned_before
    from codegenie.report.jsonl import emit

    try:
        records = _verified(out, _normal_head(expect_head), public_key)
    except ChainTamperDetected as error:
        if output.jsonl:
            emit("verify", {"ok": False, "chain_head": None, "problem": error.problem})
        raise
    head = None
    if records:
        head = records[-1].head
    else:
        tell(f"{out} holds no records.")
    before = pruned_before(records)
    pruned_runs = [link.sequence for link in records if link.is_run and link.sequence < before]

    if output.jsonl:
        line: dict[str, object] = {"ok": True, "chain_head": head, "records": len(records)}
        if pruned_runs:
            line |= {"artifacts_pruned_before": before, "pruned_runs": len(pruned_runs)}
        emit("verify", line)
    else:
        print(f"ok: {counted(len(records), 'record')}\nchain_head: {head or 'none'}")
    if pruned_runs:
        gone = f"The answers, diffs and logs of every run before run {before} were pruned"
        tell(f"{gone} ({counted(len(pruned_runs), 'run')}). Their records still verify.")


def _normal_head(given: str | None) -> str | None:
    if given is None:
        return None
    head = given.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", head):
        raise CodegenieError(f"--expect-head {given!r} is not a chain head.", "Give all 64 hex digits.")
    return head


def _verified(out: Path, head: str | None, public_key: Path | None) -> "list[Link]":
    from codegenie.evidence.chain import Chain
    from codegenie.evidence.keys import read_public_key
    from codegenie.evidence.pending import chain_killed_runs, warn_of_waiting_runs
    from codegenie.evidence.verifier import Depth

    signer = read_public_key(public_key) if public_key else None
    chain = Chain(out, Depth.EVERYTHING)
    if head or signer:  # the question is about the chain as it was handed over, so nothing is added to it
        warn_of_waiting_runs(chain)
    else:
        chain_killed_runs(chain)
    return chain.require(head=head, signer=signer)
