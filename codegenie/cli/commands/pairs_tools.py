"""The subcommands `pairs gate`, `pairs harvest` and `pairs provenance`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import Output, command, finite
from codegenie.cli.output import tell
from codegenie.report.text import visible

if TYPE_CHECKING:
    from pydantic import BaseModel

    from codegenie.pairs.harvest.append import Harvested

app = typer.Typer()  # this module adds no top-level command: pairs.py mounts the group
group = typer.Typer(subcommand_metavar="[COMMAND [ARGS]...]")

CorpusRoot = Annotated[
    Path | None,
    Option(metavar="DIR", help="The folder that holds pairs/. [default: ./bench, else the bundled one]"),
]


@dataclass
class JsonOutput(Output):
    """The output options of the `pairs` commands."""

    json: Annotated[bool, Option("--json", help="Print JSON, even on a terminal.")] = False

    @property
    def jsonl(self) -> bool:
        """Whether stdout is for a program."""
        return self.json or super().jsonl


def print_json(result: "BaseModel") -> None:
    """Print a result as one line of JSON, with its `kind` first."""
    from codegenie.report.jsonl import emit

    fields = result.model_dump(mode="json")
    kind = fields.pop("kind")
    emit(kind, fields)


@command(group)
def gate(
    baseline: Annotated[Path, Argument(help="What `pairs --json` printed before a change.")],
    candidate: Annotated[Path, Argument(help="What it printed after the change.")],
    output: JsonOutput,
    tolerance: Annotated[
        float, Option(min=0, max=2, callback=finite, metavar="DROP", help="The largest drop to accept.")
    ] = 0,
) -> None:
    """Reject a detector that got worse on any provenance profile."""
    from codegenie.pairs import gate as gating
    from codegenie.pairs.tables import print_decision

    decision = gating.gate(gating.read_results(baseline), gating.read_results(candidate), tolerance)
    if output.jsonl:
        print_json(decision)
    else:
        print_decision(decision)
    if all(check.status == "ungated" for check in decision.profiles):
        tell("No profile has enough gating pairs, so this gate could not have rejected anything.")
    if decision.accepted:
        return
    message = ""  # on a terminal, the table has already said why
    if output.jsonl:
        message = f"Rejected: {', '.join(decision.reasons)}"
    raise Exit(Code.BAR_NOT_MET, message)


@command(group)
def harvest(
    recipes: Annotated[Path, Argument(help="A TOML file of pairs, each with a [pair.recipe].")],
    output: JsonOutput,
    slice: Annotated[str, Option(metavar="NAME", help="The catalog to add them to.")] = "harvested",
    bench_root: Annotated[Path, Option(metavar="DIR", help="The folder that holds pairs/.")] = Path("bench"),
) -> None:
    """Make pairs from two commits, or from two pinned releases."""
    from codegenie.pairs.detectors import own_corpus
    from codegenie.pairs.harvest import append

    for harvested in append.harvest(recipes, own_corpus(bench_root), slice):
        if output.jsonl:
            print_json(harvested)
        else:
            print(visible(_describe_harvested(harvested)))
        if harvested.unchanged:
            advice = "Check the recipe, or give a known_limit."
            tell(f"{harvested.id}: the fix changes nothing in those lines. {advice}")


def _describe_harvested(harvested: "Harvested") -> str:
    if not harvested.added:
        return f"{harvested.id}: already in {harvested.catalog}, left as it is"
    details = [harvested.function or "no single function"]
    for side, (first, last) in harvested.lines.items():
        details.append(f"{side} lines {first}-{last}")
    return f"{harvested.id}: added to {harvested.catalog}: {', '.join(details)}"


@command(group)
def provenance(repo: Annotated[Path, Argument(help="A working tree.")], output: JsonOutput) -> None:
    """Say whether people, agents or both wrote a repository."""
    from codegenie.pairs.provenance import fingerprint

    found = fingerprint(repo)
    if output.jsonl:
        print_json(found)
        return
    print(f"{found.provenance}: {found.agent_commits} of {found.commits} commits carry an agent's trailer")
    for signal in found.signals:
        print(visible(f"  {signal}"))
    print(f"fingerprint {found.digest}")
