"""The commands `doctor` and `images`, which describe the engine."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import Output, Runtime, command

app = typer.Typer()


@command(app)
def doctor(output: Output, runtime: Runtime = None) -> None:
    """Check the engine, and say what it cannot enforce."""
    from codegenie.report.jsonl import emit
    from codegenie.report.terminal import console, plain, table
    from codegenie.sandbox.containers import ContainerSandbox
    from codegenie.sandbox.upkeep import examine

    with ContainerSandbox(runtime) as sandbox:
        findings = list(examine(sandbox))
    ok = all(finding.status != "fault" for finding in findings)
    if output.jsonl:
        rows_as_data = [asdict(finding) for finding in findings]
        emit("doctor", {"ok": ok, **sandbox.facts.model_dump(), "findings": rows_as_data})
    else:
        styles = {"ok": "green", "note": "yellow", "fault": "red"}
        rows = table("what", "", "found")
        for finding in findings:
            rows.add_row(
                finding.subject, plain(finding.status, styles[finding.status]), plain(finding.detail)
            )
        console().print(rows)
    if not ok:
        raise Exit(Code.ERROR)


@command(app)
def images(
    output: Output,
    build: Annotated[bool, Option("--build", help="First build the images that every run needs.")] = False,
) -> None:
    """List codegenie's images. A run builds what it lacks."""
    from codegenie.report.jsonl import emit
    from codegenie.report.terminal import console, plain, table
    from codegenie.sandbox.base import DEFAULT_IMAGE, RUBRIC_IMAGE
    from codegenie.sandbox.containers import ContainerSandbox
    from codegenie.sandbox.upkeep import list_images

    with ContainerSandbox() as sandbox:
        if build:
            sandbox.prepare(DEFAULT_IMAGE)
            sandbox.prepare(RUBRIC_IMAGE)
        found = list_images(sandbox)
    if output.jsonl:
        for image in found:
            emit("image", asdict(image))
        return
    rows = table("image", "state", "size", right=("size",))
    for image in found:
        size = f"{image.size_mb} MB" if image.size_mb else ""
        rows.add_row(plain(image.tag), image.state, size)
    console().print(rows)
