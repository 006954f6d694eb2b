"""The command `sut new`, which writes a SUT's folder."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from codegenie.cli.options import Output, command
from codegenie.report.text import visible

app = typer.Typer()
sut_app = typer.Typer(help="Start a SUT of your own.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(sut_app, name="sut")


@command(sut_app)
def new(
    output: Output,
    folder: Annotated[Path, Argument(metavar="[DIR]", help="The new folder.")] = Path("my-sut"),
    calls_model: Annotated[
        bool, Option("--calls-model", help="Write a small agent, which calls the model of `run --model`.")
    ] = False,
) -> None:
    """Write a SUT's folder that runs as it stands."""
    from codegenie.authoring.new_sut import new_sut
    from codegenie.report.jsonl import emit

    new_sut(folder, calls_model=calls_model)
    if output.jsonl:
        emit("sut", {"name": folder.name, "folder": folder})
        return
    # A bare name could mean a built-in SUT, or one of the bench's.
    words = ["codegenie", "run", "--task-class", "NAME", "--sut", os.path.join(".", folder)]
    if calls_model:
        words += ["--model", "MODEL", "--upstream", "URL"]
    print(visible(f"Wrote {folder}. To run it on a bench:\n  {shlex.join(words)}"))
