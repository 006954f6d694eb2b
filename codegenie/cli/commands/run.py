"""The commands `run` and `regrade`, which grade answers and chain the evidence."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from codegenie.cli.exports import Exports
from codegenie.cli.options import BenchRoot, BenchSelection, CaseGlobs, Output, RunName, command
from codegenie.cli.recording import Recording
from codegenie.cli.thresholds import Thresholds, announce
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.benches.bench import Bench
    from codegenie.benches.suts import Sut
    from codegenie.core.record import BenchRunReport
    from codegenie.evidence.chain import Chain

app = typer.Typer()


@dataclass
class SutSelection:
    """The options that choose the SUT, its cases and how often each runs."""

    sut: Annotated[
        str | None,
        Option(
            metavar="NAME|DIR",
            help="A ready agent (aider, claude-code, codex, mini-swe-agent), one of the bench's SUTs, noop,"
            " oracle, or a folder with a sut.toml.",
        ),
    ] = None
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="The one model that a ready agent or a SUT with [gateway] calls."),
    ] = None
    sut_cmd: Annotated[str | None, Option(metavar="COMMAND", help="A shell command as the SUT.")] = None
    sut_patches: Annotated[
        Path | None, Option(metavar="FILE", help="Grade patches made elsewhere (SWE-bench predictions).")
    ] = None
    cases: CaseGlobs = None
    repeats: Annotated[int, Option(min=1, max=1000, metavar="K", help="Run each case K times.")] = 1

    def find(self, bench: "Bench") -> "Sut":
        """Return the SUT that the options mean."""
        from codegenie.benches.suts import command_sut, find_sut, with_model

        if sum(given is not None for given in (self.sut, self.sut_cmd, self.sut_patches)) > 1:
            raise CodegenieError("A run has one SUT.", "Give only one of --sut, --sut-cmd and --sut-patches.")
        if self.sut_patches is not None:
            from codegenie.benches.patches import patches_sut

            patches = patches_sut(bench, self.sut_patches, bench.select(self.cases or ()))
            return with_model(patches, self.model)
        if self.sut_cmd is not None:
            return with_model(command_sut(self.sut_cmd), self.model)
        return find_sut(bench, self.sut, self.model)


@command(app)
def run(
    selection: BenchSelection,
    subject: SutSelection,
    recording: Recording,
    exports: Exports,
    thresholds: Thresholds,
    output: Output,
) -> None:
    """Run a SUT on a bench, and chain the evidence."""
    bench = selection.load()
    sut = subject.find(bench)
    chain = recording.chain
    with recording.open() as runner:
        plan = runner.plan_for(bench, sut, subject.cases or (), subject.repeats, recording.caps())
        record = recording.record_and_show(runner, plan, output)
    _finish(record, chain, bench, exports, thresholds, output)


@command(app)
def regrade(
    recording: Recording,
    exports: Exports,
    thresholds: Thresholds,
    output: Output,
    run: RunName = None,
    bench_root: BenchRoot = None,
) -> None:
    """Grade stored answers with today's checks and rubric."""
    from codegenie.runner.plan import Stored

    chain = recording.chain
    source = chain.open(chain.find(run))
    bench = BenchSelection(source.task_class, bench_root).load()
    with recording.open() as runner:
        plan = runner.plan_regrade(bench, Stored(chain, source), recording.caps())
        record = recording.record_and_show(runner, plan, output)
    _finish(record, chain, bench, exports, thresholds, output)


def _finish(
    record: "BenchRunReport",
    chain: "Chain",
    bench: "Bench",
    exports: Exports,
    thresholds: Thresholds,
    output: Output,
) -> None:
    verdict = None
    try:
        verdict = thresholds.judge(record, chain, bench)
    finally:  # a run that is chained gets its reports, even if judging it fails
        exports.write(record, chain, verdict)
    if verdict:
        if not output.jsonl:
            print()
        announce(verdict, chain.folder, output)
    thresholds.conclude(record, verdict)
