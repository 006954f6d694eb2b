"""What `run`, `regrade` and `pairs` share: execute a plan, show it as it goes, and chain it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.gateway import ModelCalls
from codegenie.cli.options import CACHE, RUNS, CacheDir, Containers, Out, Output

if TYPE_CHECKING:
    from codegenie.core.record import BenchRunReport, CaseResult
    from codegenie.evidence.chain import Chain
    from codegenie.runner import Runner
    from codegenie.runner.plan import Plan


@dataclass
class Recording(ModelCalls, Containers):
    """How cases are run, and where the results are kept."""

    executor: Annotated[
        Literal["local", "ray"], Option(case_sensitive=False, help="ray: spread cases over a Ray cluster.")
    ] = "local"
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False
    cache_dir: CacheDir = CACHE
    out: Out = RUNS
    sign_key: Annotated[
        Path | None, Option(metavar="FILE", help="Sign the record with this Ed25519 key.")
    ] = None

    @cached_property
    def chain(self) -> "Chain":
        """The chain in --out. One that does not verify stops everything here."""
        from codegenie.evidence.chain import Chain

        chain = Chain(self.out)
        chain.verify()
        return chain

    def open(self) -> "Runner":
        """A runner with these settings."""
        runner = self.runner(None if self.no_cache else self.cache_dir, self.executor)
        runner.gateway = self.gateway_settings()
        return runner

    def record(
        self, runner: "Runner", plan: "Plan", on_case: "Callable[[CaseResult], None]" = lambda case: None
    ) -> "BenchRunReport":
        """Execute a plan, and append its report to the chain, complete or not."""
        from codegenie.evidence.keys import SigningKey

        key = SigningKey(self.sign_key) if self.sign_key else None
        folder = self.chain.new_artifact_dir()
        report = runner.execute(plan, artifact_dir=folder, concurrency=self.concurrency, on_case=on_case)
        return self.chain.append(report, folder, key)

    def record_and_show(self, runner: "Runner", plan: "Plan", output: Output) -> "BenchRunReport":
        """`record`, with progress and the result on stdout."""
        if output.jsonl:
            from codegenie.report.jsonl import CaseLines, emit

            record = self.record(runner, plan, CaseLines([case.job.case.id for case in plan.cases]))
            emit("aggregate", record.model_dump(mode="json"))
            return record
        from codegenie.report import terminal

        with terminal.progress(plan.sut.ref.name, len(plan.cases)) as advance:
            record = self.record(runner, plan, advance)
        terminal.print_run(record, self.out)
        return record


def require_complete(record: "BenchRunReport") -> None:
    """End the command if the run did not finish."""
    if record.cost_cap_passed:
        raise Exit(
            Code.COST_CAP,
            f"Run {record.sequence} is incomplete: {record.incomplete_reason}"
            f" (${record.total_cost_usd:.4f} spent).\n"
            "Raise --max-cost-usd: finished cases are in the cache, unless you gave --no-cache.",
        )
    if not record.complete:
        raise Exit(
            Code.ERROR,
            f"Run {record.sequence} is incomplete: {record.incomplete_reason}\n"
            "Run it again: finished cases are in the cache, unless you gave --no-cache.",
        )
