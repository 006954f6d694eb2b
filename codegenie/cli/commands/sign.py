"""The `sign` command, which writes or compares the digests of cases."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from codegenie.cli.options import BenchSelection, Output, command
from codegenie.report.text import counted, visible

app = typer.Typer()


@command(app)
def sign(
    selection: BenchSelection,
    output: Output,
    check: Annotated[bool, Option("--check", help="Only compare: exit 6 if a digest differs.")] = False,
) -> None:
    """Write the digests of a bench's cases."""
    from codegenie.benches import signing
    from codegenie.benches.cases import load_cases
    from codegenie.report.jsonl import emit

    bench = selection.folder()
    written: list[Path] = []
    if check:
        cases = load_cases(bench)
        signing.require_signed(bench, cases)
    else:
        cases, written = signing.sign(bench)
    if output.jsonl:
        emit("sign", {"task_class": bench.name, "cases": len(cases), "written": written})
        return
    for path in written:
        print(visible(f"wrote {path}"))
    summary = f"{bench}: {counted(len(cases), 'case')} signed"
    if not written:
        summary += ", nothing to change"
    print(visible(f"{summary}."))
