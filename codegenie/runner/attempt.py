"""The path of one case, once: answer, then grade, each from the cache if it can be."""

import secrets
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from codegenie.benches.suts import Prepared
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError, EngineError
from codegenie.core.log import event
from codegenie.core.record import ErroredAttempt, GradedAttempt
from codegenie.core.score import BenchScore, reserved, shorten
from codegenie.core.tree import Entry
from codegenie.gateway.settings import UpstreamOutage
from codegenie.grading.answer import ANSWER_FILES, MANIFEST, Answer
from codegenie.grading.job import Grade
from codegenie.grading.results import GRADE_FILES
from codegenie.runner.cache import Cache
from codegenie.runner.calls import Calls
from codegenie.runner.plan import Plan, PlannedCase
from codegenie.runner.regrade import restore_answer
from codegenie.sandbox.channel import Cancelled

if TYPE_CHECKING:
    from codegenie.gateway.live import Service
    from codegenie.runner.executor import Executor

T = TypeVar("T")
RETRY_AFTER_S = (0.5, 2.0)


class Attempt:
    """One repeat of one case. Its artifacts gather in its folder."""

    def __init__(self, plan: Plan, case: PlannedCase, repeat: int, root: Path, cache: Cache) -> None:
        self.case, self.repeat, self.case_id = case, repeat, case.job.case.id
        self.name = self.case_id if plan.repeats == 1 else f"{self.case_id}/{repeat}"
        self.folder = root / self.name
        self.met_outage = False
        self._plan, self._cache = plan, cache
        self._answer_key = value_digest(["answer", case.solve_key, repeat])
        self._answer_reused = self._began = False
        self._calls = Calls(plan.access, case.job, repeat, self.folder)

    def recall(self) -> GradedAttempt | None:
        """Take what the cache has. Returns the result if that was everything."""
        self.folder.mkdir(parents=True)
        if self._plan.stored or self._calls.mode_of("sut") == "record":  # a hit would record nothing
            return None
        if self._cache.get(self._answer_key, self.folder) is None:
            return None
        self._answer_reused = True
        recording = self._calls.mode_of("rubric") == "record"
        note = None if recording else self._cache.get(self._grade_key(), self.folder)
        event("cache.hit", case_id=self.case_id, held="answer" if note is None else "grade")
        return None if note is None else self._graded(Grade.model_validate(note), cached=True)

    def finish(
        self, executor: "Executor", stop: threading.Event, service: "Service | None" = None
    ) -> GradedAttempt | ErroredAttempt:
        """Do what the cache could not. Raises Cancelled if the run is stopped first."""
        if stop.is_set():
            raise Cancelled
        self._began, self._calls.service = True, service
        event("case.started", case_id=self.case_id, repeat=self.repeat)
        try:
            if self._plan.stored:
                restore_answer(self._plan.stored, self.name, self.folder)
                self._answer_reused = True
            elif not self._answer_reused:
                self._retrying(lambda: self._solve(executor), ANSWER_FILES, stop)
            return self._graded(
                self._retrying(lambda: self._grade(executor), GRADE_FILES, stop), cached=False
            )
        except CodegenieError as error:
            self.met_outage = isinstance(error, EngineError | UpstreamOutage)
            return self.errored(error.problem)
        except OSError as error:
            return self.errored(f"{error.strerror or error}: {error.filename or self.folder}")
        except Cancelled:
            raise
        except Exception as error:  # a fault of ours must not cost the other cases their results
            event("case.crashed", case_id=self.case_id, traceback=traceback.format_exc())
            return self.errored(f"a fault in codegenie (-v shows where): {error!r}")
        finally:
            with suppress(OSError):  # a step that ended well has kept its log already
                self._calls.keep_logs()

    def errored(self, reason: str) -> ErroredAttempt:
        """The result of an attempt that could not be finished."""
        event("case.errored", case_id=self.case_id, reason=reason)
        spent = self._calls.spent
        return ErroredAttempt(
            repeat=self.repeat,
            folder=self.name,
            reason=shorten(reason),
            cost_usd=float(spent.usd),
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
        )

    def cancelled(self, reason: str) -> GradedAttempt:
        """The result of an attempt that the cost cap ended. One that never began is no execution."""
        execution_id = None
        if self._began:
            answered = (self.folder / MANIFEST).exists()
            execution_id = Answer.load(self.folder).execution_id if answered else secrets.token_hex(16)
        return self._scored(reserved("sut.cancelled", reason), f"sut.cancelled: {reason}", execution_id)

    def _solve(self, executor: "Executor") -> None:
        from codegenie.runner.solve import SolveJob, naming_own_wheels, store_prepared

        sut, case = self._plan.sut, self.case.job.case
        if sut.config:
            image, wheels = sut.image or case.sut_image, case.spec.wheels + sut.config.wheels
            config = naming_own_wheels(sut.config, case.spec.wheels)
            job = SolveJob(
                config, sut.files, image, case.input, case.spec.instruction, wheels, self.case.job.limits
            )
            executor.solve(job, self.folder, self._calls.open("sut"))
            self._conclude_answer()
        else:
            store_prepared(sut.prepared.get(case.id, Prepared()), self.folder)
        if Answer.load(self.folder).failure_code != "sut.timeout":  # a timeout may be the machine's doing
            self._cache.put(self._answer_key, {}, self._files(ANSWER_FILES))

    def _conclude_answer(self) -> None:
        answer = Answer.load(self.folder)
        ran_out = self._calls.conclude("sut", timed_out=answer.failure_code == "sut.timeout")
        if ran_out:  # a replay is quicker than the run that it repeats, and must not score better for that
            answer = replace(answer, failure_code="sut.timeout", failure_detail="the recorded run timed out")
        if self._calls.mode_of("sut") == "replay":
            replace(answer, execution_id=None).save(self.folder)

    def _grade(self, executor: "Executor") -> Grade:
        grade = executor.grade(self.case.job, self.folder, self._calls.open("rubric"))
        self._calls.conclude("rubric")
        if grade.repeatable:
            self._cache.put(self._grade_key(), grade.model_dump(mode="json"), self._files(GRADE_FILES))
        return grade

    def _retrying(self, step: Callable[[], T], leaves: tuple[str, ...], stop: threading.Event) -> T:
        pauses = list(RETRY_AFTER_S)
        while True:
            try:
                return step()
            except BaseException as error:
                for path in self._files(leaves):
                    path.unlink()
                if not isinstance(error, EngineError) or not pauses:
                    raise
                event("engine.retry", case_id=self.case_id, cause=error.problem)
                if stop.wait(pauses.pop(0)):
                    raise Cancelled from error

    def _grade_key(self) -> str:
        answer = {path.name: Entry.at(path).digest for path in self._files(ANSWER_FILES)}
        return value_digest(["grade", self.case.plan_key, answer])

    def _files(self, names: tuple[str, ...]) -> list[Path]:
        return [path for name in names if (path := self.folder / name).exists()]

    def _graded(self, grade: Grade, *, cached: bool) -> GradedAttempt:
        answer = Answer.load(self.folder)
        score = grade.score.model_copy(
            update={"wall_clock_ms": answer.wall_clock_ms + grade.score.wall_clock_ms}
        )
        return self._scored(score, grade.reason, answer.execution_id, cached=cached)

    def _scored(
        self, score: BenchScore, reason: str | None, execution_id: str | None, *, cached: bool = False
    ) -> GradedAttempt:
        spent = self._calls.spent
        for failure in score.failure_modes:
            event(failure.code, case_id=self.case_id, severity=failure.severity, detail=failure.detail)
        event("case.graded", case_id=self.case_id, passed=score.passed, score=score.score, cached=cached)
        return GradedAttempt(
            repeat=self.repeat,
            folder=self.name,
            score=score.model_copy(update={"cost_usd": float(spent.usd)}),
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            reason=reason,
            execution_id=execution_id,
            answer_cached=self._answer_reused,
            cached=cached,
        )
