"""plan, then execute: dispatch and aggregate. Appending to a chain is the caller's step."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from codegenie import __version__
from codegenie.benches.bench import Bench, load_bench
from codegenie.benches.catalog import find_bench
from codegenie.benches.suts import Sut, find_sut
from codegenie.core.errors import CodegenieError
from codegenie.core.log import event
from codegenie.core.record import BenchRunReport, CaseResult, Isolation
from codegenie.core.tree import Entry
from codegenie.gateway.settings import Gateway
from codegenie.grading.answer import ANSWER_FILES
from codegenie.grading.results import GRADE_FILES
from codegenie.runner import aggregate
from codegenie.runner.attempt import Attempt
from codegenie.runner.cache import Cache
from codegenie.runner.dispatch import Dispatch, Halt
from codegenie.runner.plan import Caps, Plan, Stored, make_plan, with_gateway
from codegenie.runner.regrade import plan_regrade
from codegenie.sandbox.base import Sandbox
from codegenie.sandbox.choice import open_sandbox

if TYPE_CHECKING:
    from codegenie.runner.executor import Executor

StrPath = str | os.PathLike[str]


class Runner:
    """Runs SUTs on benches, one run at a time. Closing it, or leaving its `with` block, frees the engine."""

    def __init__(
        self,
        *,
        isolation: Isolation = "container",
        cache_dir: StrPath | None = None,
        runtime: str | None = None,
        allow_build: bool = False,
        executor: Literal["local", "ray"] = "local",
        gateway: Gateway | None = None,
    ) -> None:
        self.gateway = gateway or Gateway()
        self._isolation, self._runtime, self._allow_build = isolation, runtime, allow_build
        self._executor_name = executor
        self._cache = Cache(None if cache_dir is None else Path(cache_dir))

    @cached_property
    def sandbox(self) -> Sandbox:
        """Opened on first use, so that a faulty bench is reported even with no engine. Internal."""
        return open_sandbox(self._isolation, self._runtime, allow_build=self._allow_build)

    def plan(
        self,
        task_class: str,
        *,
        sut: StrPath | None = None,
        bench_root: StrPath | None = None,
        cases: Sequence[str] = (),
        repeats: int = 1,
    ) -> Plan:
        """Load and check the bench, the SUT and the engine. Starts no container."""
        bench = load_bench(find_bench(task_class, None if bench_root is None else Path(bench_root)))
        return self.plan_for(bench, find_sut(bench, None if sut is None else os.fspath(sut)), cases, repeats)

    def plan_for(
        self, bench: Bench, sut: Sut, cases: Sequence[str] = (), repeats: int = 1, caps: Caps | None = None
    ) -> Plan:
        """`plan`, for a bench and a SUT that are already loaded. Internal."""
        if repeats < 1:
            raise CodegenieError(f"Cannot repeat a case {repeats} times.", "Give 1 or more.")
        selected = bench.select([cases] if isinstance(cases, str) else cases)
        plan = make_plan(self.sandbox, bench, sut, selected, repeats, caps or Caps())
        return with_gateway(plan, self.gateway)

    def plan_regrade(self, bench: Bench, stored: Stored, caps: Caps | None = None) -> Plan:
        """A plan that grades a record's answers again, and never runs the SUT. Internal."""
        return with_gateway(plan_regrade(self.sandbox, bench, stored, caps or Caps()), self.gateway)

    def execute(
        self,
        plan: Plan,
        *,
        artifact_dir: StrPath | None = None,
        concurrency: int | None = None,
        on_case: Callable[[CaseResult], None] = lambda case: None,
    ) -> BenchRunReport:
        """Run a plan. Diffs, logs and answers are kept in `artifact_dir`, a folder that does not exist yet.

        Ctrl-C stops the containers and gives an incomplete report.
        """
        started = datetime.now(UTC)
        event("run.started", run_id=plan.run_id, cases=len(plan.cases), sut=plan.sut.ref.name)
        with _new_folder(artifact_dir) as root:
            cases, halt = self._run_cases(plan, root, concurrency, on_case)
            artifacts = {file.relative_to(root).as_posix(): Entry.at(file).digest for file in _files(root)}
        self._cache.collect()
        incomplete = halt.reason if halt else aggregate.first_error(cases)
        event("run.finished", run_id=plan.run_id, complete=not incomplete)
        return BenchRunReport(
            **aggregate.figures(cases, plan.run_id, self._cache),
            **aggregate.gateway_facts(plan),
            run_id=plan.run_id,
            task_class=plan.bench.task_class.name,
            harness_version=__version__,
            sut=plan.sut.ref,
            sut_digest=plan.sources.sut.digest,
            rubric_digest=plan.sources.rubric.digest,
            sources=plan.sources.as_record(),
            started_at=started,
            ended_at=datetime.now(UTC),
            per_case=cases,
            bench_case_count=len(plan.bench.cases),
            repeats=plan.repeats,
            complete=not incomplete,
            incomplete_reason=incomplete,
            cost_cap_passed=bool(halt and halt.by_cost),
            isolation_class=self.sandbox.isolation,
            engine=self.sandbox.facts,
            image_ids=self.sandbox.image_ids,
            rubric_timeout_s=plan.caps.rubric_timeout_s,
            judged_by_model=plan.bench.rubric.gateway is not None,
            regraded_from=plan.stored.record.chain_head if plan.stored else None,
            artifacts=artifacts,
        )

    def close(self) -> None:
        """Let go of the engine."""
        if sandbox := vars(self).pop("sandbox", None):
            sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _run_cases(
        self, plan: Plan, root: Path, concurrency: int | None, on_case: Callable[[CaseResult], None]
    ) -> tuple[tuple[CaseResult, ...], Halt | None]:
        tally = aggregate.Tally(plan, on_case)
        unfinished = []
        for case in plan.cases:
            for repeat in range(1, plan.repeats + 1):
                attempt = Attempt(plan, case, repeat, root, self._cache)
                if result := attempt.recall():
                    tally.add(case, result)
                else:
                    unfinished.append(attempt)
        if not unfinished:
            return tally.cases(), None
        self.sandbox.stop.clear()
        with closing(self._open_executor()) as executor:
            dispatch = Dispatch(executor, self.sandbox.stop, tally.add)
            dispatch.run(plan, unfinished, concurrency)
        return tally.cases(), dispatch.halted

    def _open_executor(self) -> "Executor":
        from codegenie.runner.executor import open_executor

        return open_executor(self._executor_name, self.sandbox)


def _files(root: Path) -> list[Path]:
    """Only ours: a file that a viewer drops there, such as .DS_Store, must not be sealed into the record."""
    ours = {*ANSWER_FILES, *GRADE_FILES}
    return [Path(folder, name) for folder, _, names in os.walk(root) for name in names if name in ours]


@contextmanager
def _new_folder(path: StrPath | None) -> Iterator[Path]:
    """An owner-only folder, which is removed again if the run fails, or if nobody asked for it."""
    if path is None:
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            yield Path(scratch)
        return
    folder = Path(path)
    folder.mkdir(0o700, parents=True)
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
