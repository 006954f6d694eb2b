"""`verify`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from codegenie.cli.options import RUNS, Out, Output, command
from codegenie.cli.output import tell
from codegenie.core.errors import ChainTamperDetected, CodegenieError
from codegenie.report.text import counted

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
    from codegenie.evidence.chain import Chain
    from codegenie.evidence.keys import read_public_key
    from codegenie.report.jsonl import emit

    expected = None if expect_head is None else expect_head.strip().lower()
    if expected is not None and not re.fullmatch("[0-9a-f]{64}", expected):
        raise CodegenieError(f"--expect-head {expect_head!r} is not a chain head.", "Give all 64 hex digits.")
    try:
        chain = Chain(out).require(head=expected, signer=read_public_key(public_key) if public_key else None)
    except ChainTamperDetected as error:
        if output.jsonl:
            emit("verify", {"ok": False, "chain_head": None, "problem": error.problem})
        raise
    head = chain[-1].head if chain else None
    if not chain:
        tell(f"{out} holds no records.")
    if output.jsonl:
        emit("verify", {"ok": True, "chain_head": head, "records": len(chain)})
    else:
        print(f"ok: {counted(len(chain), 'record')}\nchain_head: {head or 'none'}")
