"""Running the attempts of a plan side by side, and stopping them all when the run must end."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from codegenie.core.case import Limits
from codegenie.core.record import ErroredAttempt, GradedAttempt
from codegenie.evidence import bounds
from codegenie.runner.attempt import Attempt
from codegenie.runner.plan import Plan, PlannedCase
from codegenie.sandbox.base import RUBRIC_IMAGE, ImageSpec
from codegenie.sandbox.channel import Cancelled

if TYPE_CHECKING:
    from codegenie.gateway.live import Service
    from codegenie.runner.executor import Executor

Finished = Callable[[PlannedCase, GradedAttempt | ErroredAttempt], None]

INTERRUPTED = "the run was interrupted"
GIVE_UP_AFTER = 5  # attempts in a row that the engine or the upstream failed, retries and all


class Halt(NamedTuple):
    """Why a run ended early."""

    reason: str
    by_cost: bool = False


class Dispatch:
    """Gives every attempt a result, whatever happens. `halted` says why it ended early, if it did."""

    def __init__(self, executor: "Executor", stop: threading.Event, finished: Finished) -> None:
        self.halted: Halt | None = None
        self._service: Service | None = None
        self._executor, self._stop, self._finished = executor, stop, finished
        self._failures_in_a_row = 0

    def run(self, plan: Plan, attempts: Sequence[Attempt], concurrency: int | None) -> None:
        """Prepare what the attempts need, then finish them."""
        self._service = self._open_gateway(plan)
        with closing(self._service) if self._service else nullcontext():
            self._run(plan, attempts, concurrency)

    def halt(self, reason: str, *, by_cost: bool = False) -> None:
        """Cancel what is running and what has not begun. The first reason stands."""
        self.halted = self.halted or Halt(reason, by_cost)
        self._stop.set()

    def _open_gateway(self, plan: Plan) -> "Service | None":
        if plan.access is None or plan.access.settings.mode == "replay":
            return None
        from codegenie.gateway.live import Service

        return Service(plan.access, self._stop, lambda reason: self.halt(reason, by_cost=True))

    def _run(self, plan: Plan, attempts: Sequence[Attempt], concurrency: int | None) -> None:
        self._executor.prepare(_needs(plan, attempts))
        if len(plan.cases) >= bounds.MIN_CASES_FOR_BOOTSTRAP:
            threading.Thread(target=bounds.preload, name="preload").start()
        with ThreadPoolExecutor(concurrency or self._capacity(attempts), "case") as pool:
            try:
                self._gather(pool, attempts)
            except BaseException:
                self._stop.set()
                raise

    def _gather(self, pool: ThreadPoolExecutor, attempts: Sequence[Attempt]) -> None:
        pending = {pool.submit(self._finish, attempt): attempt for attempt in attempts}
        while pending:
            try:
                for future in as_completed(pending):
                    self._finished(pending[future].case, future.result())
                    del pending[future]
            except KeyboardInterrupt:  # what has finished is still evidence
                self.halt(INTERRUPTED)

    def _finish(self, attempt: Attempt) -> GradedAttempt | ErroredAttempt:
        try:
            result = attempt.finish(self._executor, self._stop, self._service)
        except Cancelled:
            reason, by_cost = self.halted or Halt(INTERRUPTED)
            return attempt.cancelled(reason) if by_cost else attempt.errored(reason)
        self._failures_in_a_row = self._failures_in_a_row + 1 if attempt.met_outage else 0
        if self._failures_in_a_row >= GIVE_UP_AFTER:
            self.halt(str(result.reason))
        return result

    def _capacity(self, attempts: Sequence[Attempt]) -> int:
        distinct: set[Limits] = {attempt.case.job.limits for attempt in attempts}
        return min(self._executor.capacity(limits) for limits in distinct)


def _needs(plan: Plan, attempts: Sequence[Attempt]) -> dict[ImageSpec, set[str]]:
    needs: dict[ImageSpec, set[str]] = {RUBRIC_IMAGE: set()}
    for attempt in attempts:
        case = attempt.case.job.case
        needs.setdefault(case.image, set()).update(case.spec.wheels)
        if plan.sut.config:
            needs.setdefault(plan.sut.image or case.sut_image, set()).update(
                case.spec.wheels, plan.sut.config.wheels
            )
    return needs
