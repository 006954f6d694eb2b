"""`pairs`: score detectors on vulnerable and fixed pairs. Its subcommands are in pairs_tools."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from codegenie.cli.commands.pairs_tools import CorpusRoot, JsonOutput, group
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
    """Which detectors, on which pairs, by which rules."""

    sut: Annotated[
        list[str] | None,
        Option(metavar="NAME|DIR", help="A detector; repeat it to compare. [default: all in pairs/suts]"),
    ] = None
    slice: Annotated[str, Option(metavar="NAME|all", help="Only this catalog.")] = "all"
    profile: Annotated[
        Literal["human", "agent", "mixed", "synthetic", "all"],
        Option(case_sensitive=False, help="Only pairs of this provenance."),
    ] = "all"
    split: Annotated[
        Literal["train", "holdout", "all"], Option(case_sensitive=False, help="Only pairs of this split.")
    ] = "all"
    pointers: Annotated[bool, Option("--pointers", help="Also download and score pointer pairs.")] = False
    policy: Annotated[
        Literal["silent", "matched"],
        Option(case_sensitive=False, help="A leak is any finding in the fixed function, or a matching one."),
    ] = "silent"
    min_recall: Annotated[
        float,
        Option(min=0.001, max=1, callback=finite, metavar="SHARE", help="Of a pair's rows, to detect it."),
    ] = 1.0
    bench_root: CorpusRoot = None


@group.callback(invoke_without_command=True)
@spread
def pairs(context: typer.Context, scoring: Scoring, recording: Recording, output: JsonOutput) -> None:
    """Score detectors on vulnerable and fixed pairs of code."""
    if context.invoked_subcommand:
        return _refuse_options(context)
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
    skipped = [Skipped(sut=sut.ref.name, reason=_NO_MODEL) for sut in suts if _lacks_model(sut, recording)]
    # The usual place for cassettes is the bench's folder, but this bench is only a copy in the cache.
    recording.cassette_root = recording.cassette_root or own_corpus(scoring.bench_root) / "cassettes"
    records = _record(bench, [sut for sut in suts if not _lacks_model(sut, recording)], recording, output)
    scored = [aggregate(ready, record) for record in records]
    results = Results(rules=rules, detectors=(*scored, *skipped), left_out=tuple(left_out))
    if not output.emitted(results):
        print_results(results)
        if records:
            tell(f"`codegenie show RUN` explains each side. The scanned files are in {bench.folder}/cases.")
    for record in records:
        require_complete(record)
    return None


def _refuse_options(context: typer.Context) -> None:
    """Options ahead of a subcommand belong to scoring, and would be silently ignored."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if source and source.name == "COMMANDLINE":
            raise CodegenieError(
                f"{option.opts[0]} stands before `{context.invoked_subcommand}`.",
                f"Put its options after it: see `codegenie pairs {context.invoked_subcommand} --help`.",
            )


def _lacks_model(sut: "Sut", recording: Recording) -> bool:
    return bool(
        sut.config and sut.config.gateway and not recording.upstream and recording.gateway != "replay"
    )


def _record(
    bench: "Bench", suts: "list[Sut]", recording: Recording, output: JsonOutput
) -> "list[BenchRunReport]":
    """One chained run a detector, under one cost cap. An unfinished run is the last."""
    from codegenie.report.terminal import progress

    records: list[BenchRunReport] = []
    with recording.open() as runner:
        for sut in suts:  # a fault in the last detector should not wait for the first one's run
            runner.plan_for(bench, sut, caps=recording.caps())
        for sut in suts:
            plan = runner.plan_for(bench, sut, caps=recording.caps())
            bar = nullcontext(lambda case: None) if output.jsonl else progress(sut.ref.name, len(plan.cases))
            with bar as advance:
                records.append(recording.record(runner, plan, advance))
            runner.gateway = runner.gateway.after(records[-1].total_cost_usd)
            if not records[-1].complete:
                break
    return records
