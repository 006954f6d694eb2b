"""`pairs`: score detectors on vulnerable and fixed pairs. Its subcommands are in pairs_tools."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from codegenie.cli.commands.pairs_tools import CorpusRoot, JsonOutput, group, print_json
from codegenie.cli.options import finite, spread
from codegenie.cli.output import tell
from codegenie.cli.recording import Recording, require_complete
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.benches.bench import Bench
    from codegenie.benches.suts import Sut
    from codegenie.core.record import BenchRunReport

app = typer.Typer()
app.add_typer(group, name="pairs")

_NO_MODEL = "it calls a model, and none is configured. Give --upstream URL, or --gateway replay."


@dataclass
class Scoring:
    """The options that choose the detectors, the pairs and the scoring rules."""

    sut: Annotated[
        list[str] | None,
        Option(metavar="NAME|DIR", help="A detector; repeat it to compare. [default: all in pairs/suts]"),
    ] = None
    slice: Annotated[str, Option(metavar="NAME|all", help="Score only this slice.")] = "all"
    profile: Annotated[
        Literal["human", "agent", "mixed", "synthetic", "all"],
        Option(case_sensitive=False, help="Score only pairs of this provenance."),
    ] = "all"
    split: Annotated[
        Literal["train", "holdout", "all"],
        Option(case_sensitive=False, help="Score only pairs of this split."),
    ] = "all"
    pointers: Annotated[bool, Option("--pointers", help="Also download and score pointer pairs.")] = False
    policy: Annotated[
        Literal["silent", "matched"],
        Option(case_sensitive=False, help="A leak is any finding in the fixed function, or a matching one."),
    ] = "silent"
    min_recall: Annotated[
        float,
        Option(
            min=0.001,
            max=1,
            callback=finite,
            metavar="SHARE",
            help="The share of a pair's rows that a detector must match.",
        ),
    ] = 1.0
    bench_root: CorpusRoot = None


@group.callback(invoke_without_command=True)
@spread
def pairs(context: typer.Context, scoring: Scoring, recording: Recording, output: JsonOutput) -> None:
    """Score detectors on vulnerable and fixed pairs of code."""
    if context.invoked_subcommand:
        _refuse_options(context)
        return
    from codegenie.benches.bench import load_bench
    from codegenie.pairs.aggregate import aggregate
    from codegenie.pairs.bench import materialise
    from codegenie.pairs.catalog import select
    from codegenie.pairs.detectors import find_corpus, find_detectors, own_corpus
    from codegenie.pairs.gather import gather
    from codegenie.pairs.results import Results, Rules, Skipped
    from codegenie.pairs.tables import print_results

    corpus = find_corpus(scoring.bench_root, scoring.slice)
    rules = Rules(min_recall=scoring.min_recall, policy=scoring.policy)
    selected = select(corpus, scoring.slice, scoring.profile, scoring.split)
    suts = find_detectors(corpus, scoring.sut or (), [recording.cache_dir, recording.out])
    ready, left_out = gather(selected, pointers=scoring.pointers)
    bench = load_bench(materialise(ready, rules, recording.cache_dir))

    runnable = []
    skipped = []
    for sut in suts:
        if _lacks_model(sut, recording):
            skipped.append(Skipped(sut=sut.ref.name, reason=_NO_MODEL))
        else:
            runnable.append(sut)
    if recording.cassette_root is None:
        # The usual place for cassettes is the bench's folder, but this bench is only a copy in the cache.
        recording.cassette_root = own_corpus(scoring.bench_root) / "cassettes"
    records = _run_detectors(bench, runnable, recording, output)

    scored = [aggregate(ready, record) for record in records]
    results = Results(rules=rules, detectors=(*scored, *skipped), left_out=tuple(left_out))
    if output.jsonl:
        print_json(results)
    else:
        print_results(results)
        if records:
            tell(f"`codegenie show RUN` explains each side. The scanned files are in {bench.folder}/cases.")
    for record in records:
        require_complete(record)


def _refuse_options(context: typer.Context) -> None:
    """Refuse an option that stands before a subcommand. It belongs to scoring, and would be ignored."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if source and source.name == "COMMANDLINE":
            raise CodegenieError(
                f"{option.opts[0]} stands before `{context.invoked_subcommand}`.",
                f"Put its options after it: see `codegenie pairs {context.invoked_subcommand} --help`.",
            )


def _lacks_model(sut: "Sut", recording: Recording) -> bool:
    """Whether a detector calls a model while neither an upstream nor a replay could answer it."""
    if sut.config is None or not sut.config.gateway:
        return False
    return not recording.upstream and recording.gateway != "replay"


def _run_detectors(
    bench: "Bench", suts: "list[Sut]", recording: Recording, output: JsonOutput
) -> "list[BenchRunReport]":
    """Run and record each detector, under one cost cap for all. An incomplete run ends the series."""
    from codegenie.report.terminal import progress

    records: list[BenchRunReport] = []
    with recording.open() as runner:
        # Every run is planned first, so that a fault in the last detector is reported at once.
        for sut in suts:
            runner.plan_for(bench, sut, caps=recording.caps())
        for sut in suts:
            plan = runner.plan_for(bench, sut, caps=recording.caps())
            if output.jsonl:
                record = recording.record(runner, plan)
            else:
                with progress(sut.ref.name, len(plan.cases)) as advance:
                    record = recording.record(runner, plan, advance)
            records.append(record)
            runner.gateway = runner.gateway.after(record.total_cost_usd)
            if not record.complete:
                break
    return records
