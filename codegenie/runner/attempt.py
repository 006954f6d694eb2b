"""The path of one case, once: solve, check, score. What the cache or a record holds is not done again."""

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from codegenie.benches.suts import Prepared, reference_fix
from codegenie.core.answer import Answer, Artifact, Execution, log_artifact, new_execution_id
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError, EngineError
from codegenie.core.log import event
from codegenie.core.record import Attempt, ErroredAttempt, GradedAttempt, Qualities, Stop
from codegenie.core.score import BenchScore, reserved, shorten
from codegenie.core.store import Store
from codegenie.core.tree import Entry, Tree
from codegenie.evidence.aggregate import attempt_folder
from codegenie.evidence.events import AttemptEnded, AttemptProgressed, ModelsCalled
from codegenie.evidence.journal import Journal
from codegenie.gateway.conversation import first_refusal
from codegenie.gateway.meter import Spent
from codegenie.gateway.settings import UpstreamOutage
from codegenie.grading.values import Grade
from codegenie.runner.cache import Cache, answer_key
from codegenie.runner.calls import ModelCalls
from codegenie.runner.oracle import sut_for
from codegenie.runner.plan import Plan, PlannedCase
from codegenie.runner.regrade import stored_execution
from codegenie.sandbox.channel import Cancelled
from codegenie.sandbox.environment import SetupFailed

if TYPE_CHECKING:
    from codegenie.gateway.service import Service
    from codegenie.runner.environments import Environments
    from codegenie.runner.executor import Executor
    from codegenie.runner.on_demand import CaseImages

T = TypeVar("T")
RETRY_AFTER_S = (0.5, 2.0)
START_UP_S = 1.0  # is left out of how long a stopped execution ran, as finished ones leave out their start-up


class AttemptRunner:
    """Takes one repeat of one case through the stages, and keeps what each of them gives in the store."""

    def __init__(
        self, plan: Plan, case: PlannedCase, repeat: int, store: Store, cache: Cache, journal: Journal
    ) -> None:
        self.case = case
        self._job = case.job  # while the attempt is being finished, its case is set up
        self.met_outage = False
        self._case_id = case.job.case.id
        self._repeat = repeat
        self._plan = plan
        self._store = store
        self._cache = cache
        self._journal = journal
        self._calls = ModelCalls(plan.access, case.job, repeat, self._note_spending)
        self._artifacts: dict[str, Entry] = {}
        self._execution: Execution | None = None
        self._answer_reused = False
        self._new_execution_id = new_execution_id()  # is used if the SUT runs
        self._began_at: float | None = None  # set once the case's environment is ready
        self._progress_at_halt: AttemptProgressed | None = None
        self._late_leniency: tuple[str, ...] = ()  # that of a patch that waited for the environment

    def recall(self) -> AttemptEnded | None:
        """Take what the cache has. Returns the result if that was everything."""
        if self._plan.stored or self.case.is_provisional:
            return None
        if self._calls.mode_of("sut") == "record":  # a hit would record nothing
            return None
        answer_hit = self._cache.get(self._answer_key(), self._store)
        if answer_hit is None:
            return None
        answer = Answer.from_artifacts(answer_hit.artifacts, self._store)
        self._execution = Execution(answer, answer_hit.note["wall_clock_ms"], answer_hit.note["id"])
        self._answer_reused = True
        self._late_leniency = tuple(answer_hit.note.get("leniency", ()))
        self._artifacts |= answer_hit.artifacts

        grade_hit = None
        if self._calls.mode_of("rubric") != "record":
            grade_hit = self._cache.get(self._grade_key(), self._store)
        if grade_hit is None:
            event("cache.hit", case_id=self._case_id, held="answer")
            return None
        event("cache.hit", case_id=self._case_id, held="grade")
        self._artifacts |= grade_hit.artifacts
        score = BenchScore.model_validate(grade_hit.note["score"])
        qualities = Qualities.model_validate(grade_hit.note.get("qualities", {}))
        grade = Grade(score, grade_hit.note["reason"], qualities=qualities)
        return self._graded(self._execution, grade, cached=True)

    def finish(
        self,
        images: "CaseImages",
        environments: "Environments",
        executor: "Executor",
        stop: threading.Event,
        service: "Service | None",
    ) -> AttemptEnded:
        """Do what the cache could not. Raises Cancelled if the run is stopped first."""
        event("case.started", case_id=self._case_id, repeat=self._repeat)
        try:
            new_plan = self._retrying(lambda: images.prepare_for(self.case), stop)
            if new_plan:
                self._follow(new_plan)
                recalled = self.recall()
                if recalled:
                    return recalled
            self._set_up(environments, stop)
            self._began_at = time.monotonic()
            if self._execution is None:
                self._execution = self._solve(executor, stop, service)
            grade = self._check_and_score(self._execution.answer, executor, stop, service)
            return self._graded(self._execution, grade, cached=False)
        except SetupFailed as error:
            self._keep(log_artifact(Artifact.SETUP_LOG, error.output))
            return self.errored(error.problem)
        except CodegenieError as error:
            self.met_outage = isinstance(error, EngineError | UpstreamOutage)
            return self.errored(error.problem)
        except OSError as error:
            return self.errored(f"{error.strerror or error}: {error.filename or self._store.folder}")
        except Cancelled:
            raise
        except Exception as error:  # a fault of ours must not cost the other cases their results
            event("case.crashed", case_id=self._case_id, traceback=traceback.format_exc())
            return self.errored(f"a fault in codegenie (-v shows where): {error!r}")
        finally:
            self._job = self.case.job  # an environment's trees are too large to keep for every attempt

    def errored(self, reason: str) -> AttemptEnded:
        """Return the result of an attempt that could not be finished."""
        attempt = ErroredAttempt(
            repeat=self._repeat,
            folder=self._folder(),
            reason=shorten(reason),
            cost_usd=float(self._calls.spent.usd),
        )
        if self._execution:
            attempt = attempt.model_copy(update={"execution_id": self._execution.id})
        return self._ended(attempt)

    def interrupted(self, reason: str) -> AttemptEnded:
        """Return the result of an attempt that a signal ended."""
        return self._as_stopped(self.errored(reason))

    def cancelled(self, reason: str) -> AttemptEnded:
        """Return the result of an attempt that the cost cap ended."""
        grade = Grade(reserved("sut.cancelled", reason), f"sut.cancelled: {reason}")
        return self._as_stopped(self._scored(grade, None, cached=False))

    def progress(self) -> AttemptProgressed | None:
        """Say how far the execution has got. None means that the SUT has not begun, or does not run here."""
        execution_id = None
        if self._execution:
            execution_id = self._execution.id
        elif not self._plan.stored and self._calls.mode_of("sut") != "replay":
            execution_id = self._new_execution_id
        if self._began_at is None or execution_id is None:
            return None
        ran_s = max(0.0, time.monotonic() - self._began_at - START_UP_S)
        so_far = Stop(after_ms=int(ran_s * 1000), after_tokens=self._calls.reported_tokens)
        return AttemptProgressed(
            case_id=self._case_id, repeat=self._repeat, execution_id=execution_id, progress=so_far
        )

    def note_halt(self) -> None:
        """Note how far the execution has got. Winding down takes a while, which must not count."""
        self._progress_at_halt = self.progress()

    def _as_stopped(self, ended: AttemptEnded) -> AttemptEnded:
        latest = self._progress_at_halt or self.progress()
        if latest is None:
            return ended
        stopped = {"execution_id": latest.execution_id, "stop": latest.progress}
        return ended.model_copy(update={"attempt": ended.attempt.model_copy(update=stopped)})

    def _follow(self, plan: Plan) -> None:
        """Take the plan of this one case in place of the provisional one."""
        self._plan = plan
        (self.case,) = plan.cases
        self._job = self.case.job
        self._calls = ModelCalls(plan.access, self._job, self._repeat, self._note_spending)

    def _set_up(self, environments: "Environments", stop: threading.Event) -> None:
        """Get the environment. `setup` has the rubric's limits, as tight ones are meant for the SUT."""
        job = self.case.job
        case = self._retrying(lambda: environments.set_up(job.case, job.rubric_limits), stop)
        self._job = replace(job, case=case)

    def _solve(self, executor: "Executor", stop: threading.Event, service: "Service | None") -> Execution:
        """Get an answer: from the record that is regraded, from those known in advance, or from the SUT."""
        from codegenie.runner.solve import prepared_execution, solve_job  # a cached run does without it

        case = self._job.case
        sut = sut_for(self._plan.sut, case)
        if self._plan.stored:
            execution, conversation = stored_execution(
                self._plan.stored, self._case_id, self._repeat, self._store
            )
            self._keep({**execution.answer.artifacts(), **conversation})
            self._answer_reused = True
            return execution
        if sut.config is None:
            execution = prepared_execution(self._prepared_answer(), self._store)
        else:
            job = solve_job(sut, sut.config, case, self.case.job.limits)
            execution = self._retrying(lambda: executor.solve(job, self._calls.open("sut", service)), stop)
            execution = self._settled_with_gateway(replace(execution, id=self._new_execution_id))
        answer = execution.answer
        kept = self._keep(answer.artifacts() | self._calls.artifacts("sut"))
        if answer.failure_code != "sut.timeout":  # a timeout may be the machine's doing
            note = {
                "id": execution.id,
                "wall_clock_ms": execution.wall_clock_ms,
                "leniency": self._late_leniency,
            }
            self._cache.put(self._answer_key(), note, self._store, kept, answer.files())
        return execution

    def _prepared_answer(self) -> Prepared:
        """Return the answer that is known in advance. It may have waited for the environment."""
        prepared = self._plan.sut.prepared.get(self._case_id, Prepared())
        if prepared.pointers is not None:
            return reference_fix(self._job.case)
        if prepared.patch is None:
            return prepared
        from codegenie.benches.patches import answer_to

        prepared = answer_to(prepared.patch, self._job.case.input)
        self._late_leniency = prepared.leniency
        return prepared

    def _settled_with_gateway(self, execution: Execution) -> Execution:
        """Raise if the SUT's calls were not served. A replay is no execution, so it loses its id."""
        self._calls.conclude("sut", timed_out=execution.answer.failure_code == "sut.timeout")
        if self._calls.mode_of("sut") != "replay":
            return execution
        answer = execution.answer
        # A replay is quicker than the run that it repeats, and must not score better for that.
        if self._calls.replayed_a_timeout():
            answer = replace(answer, failure_code="sut.timeout", failure_detail="the recorded run timed out")
        return replace(execution, answer=answer, id=None)

    def _check_and_score(
        self, answer: Answer, executor: "Executor", stop: threading.Event, service: "Service | None"
    ) -> Grade:
        job = replace(self._job, of_the_reference=self._plan.sut.ref.kind == "oracle")
        results = self._retrying(lambda: executor.check(job, answer), stop)
        kept = self._keep(results.artifacts())
        grade = self._retrying(
            lambda: executor.score(job, answer, results, self._calls.open("rubric", service)), stop
        )
        self._calls.conclude("rubric")
        if any(result.assurance == "sealed" for result in results.checks.values()):
            from codegenie.runner.sealing import SealTest  # a cached run does without it

            seal_test = SealTest(job, self.case.sources, executor, self._cache)
            grade = self._retrying(partial(seal_test.settle, answer, results, grade), stop)
        kept |= self._keep(grade.artifacts() | self._calls.artifacts("rubric"))
        if grade.repeatable:
            note = {
                "score": grade.score.model_dump(mode="json"),
                "reason": grade.reason,
                "qualities": grade.qualities.model_dump(mode="json"),
            }
            self._cache.put(self._grade_key(), note, self._store, kept)
        return grade

    def _retrying(self, stage: Callable[[], T], stop: threading.Event) -> T:
        """Run a stage, and run it again after each pause for as long as the engine fails."""
        for pause_s in RETRY_AFTER_S:
            try:
                return stage()
            except EngineError as error:
                event("engine.retry", case_id=self._case_id, cause=error.problem)
                if stop.wait(pause_s):
                    raise Cancelled from error
        return stage()

    def _keep(self, artifacts: Tree) -> dict[str, Entry]:
        kept = self._store.add_all(artifacts)
        self._artifacts |= kept
        return kept

    def _answer_key(self) -> str:
        return answer_key(self.case.solve_key, self._repeat)

    def _grade_key(self) -> str:
        """Each repeat is graded by itself, even with an equal answer, so that a flaky check shows."""
        parts = (Artifact.ANSWER, Artifact.SUT_STDOUT, Artifact.SUT_STDERR)
        answer = {name.value: self._artifacts[name].digest for name in parts if name in self._artifacts}
        return value_digest(["grade", self.case.plan_key, self._repeat, answer])

    def _folder(self) -> str:
        return attempt_folder(self._case_id, self._repeat, self._plan.repeats)

    def _note_spending(self, spent: Spent) -> None:
        spending = ModelsCalled(
            case_id=self._case_id,
            repeat=self._repeat,
            cost_usd=float(spent.usd),
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
        )
        self._journal.write(spending)

    def _graded(self, execution: Execution, grade: Grade, *, cached: bool) -> AttemptEnded:
        total_ms = execution.wall_clock_ms + grade.score.wall_clock_ms
        score = grade.score.model_copy(update={"wall_clock_ms": total_ms})
        qualities = grade.qualities.model_copy(update={"patch_leniency": self._patch_leniency()})
        return self._scored(replace(grade, score=score, qualities=qualities), execution.id, cached=cached)

    def _patch_leniency(self) -> tuple[str, ...]:
        """Return what it took to apply a patch. No grade holds that, as two patches can give one answer."""
        if self._plan.stored is None:
            return self._plan.sut.prepared.get(self._case_id, Prepared()).leniency or self._late_leniency
        stored = self._plan.stored.attempts[self._case_id, self._repeat]
        if stored.kind == "errored":
            return ()
        return stored.patch_leniency

    def _scored(self, grade: Grade, execution_id: str | None, *, cached: bool) -> AttemptEnded:
        attempt = GradedAttempt(
            **dict(grade.qualities),
            repeat=self._repeat,
            folder=self._folder(),
            score=self._with_metered_cost(grade.score),
            reason=self._reason_of(grade),
            overran=not grade.repeatable,
            execution_id=execution_id,
            answer_cached=self._answer_reused,
            cached=cached,
        )
        return self._ended(attempt)

    def _reason_of(self, grade: Grade) -> str | None:
        """Return a grade's reason. A failure names any call that the gateway refused, as a likely cause."""
        conversation = self._artifacts.get(Artifact.SUT_CONVERSATION)
        if grade.score.passed or conversation is None:
            return grade.reason
        refusal = first_refusal(conversation.read())
        if refusal is None:
            return grade.reason
        said = f"the gateway refused a call: {shorten(refusal)}"
        return "; ".join(filter(None, [grade.reason, said]))

    def _with_metered_cost(self, score: BenchScore) -> BenchScore:
        return score.model_copy(update={"cost_usd": float(self._calls.spent.usd)})

    def _ended(self, attempt: Attempt) -> AttemptEnded:
        """Add what the host measured, and make the artifacts durable, since the journal will name them."""
        with suppress(OSError):  # a stage that ended well has kept its conversation already
            self._keep(self._calls.artifacts("sut") | self._calls.artifacts("rubric"))
        spent = self._calls.spent
        measured = {"input_tokens": spent.input_tokens, "output_tokens": spent.output_tokens}
        blobs = list(self._artifacts.values())
        if self._execution:
            measured["sut_wall_clock_ms"] = self._execution.wall_clock_ms
            blobs += self._execution.answer.files()
        self._journal.will_name(self._store, [entry.digest for entry in blobs])
        digests = {Artifact(name): entry.digest for name, entry in self._artifacts.items()}
        return AttemptEnded(
            case_id=self._case_id, attempt=attempt.model_copy(update=measured), artifacts=digests
        )
