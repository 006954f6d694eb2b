"""One execution of a SUT, put together from all the records that hold it.

An execution is known by its id, which cache hits and regrades keep. A replay has none, nor has an attempt
that an error ended before there was an answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from codegenie.core.record import Attempt, BenchRunReport, CaseResult, Qualities, Stop
from codegenie.core.score import BenchScore, FailureMode

CANCELLED = "sut.cancelled"
TIMED_OUT = "sut.timeout"
_NO_SCORE = BenchScore(passed=False, score=0)


@dataclass(frozen=True)
class Likeness:
    """How a case of some record stands to the same case in the judged run."""

    same_task: bool = False
    same_grading: bool = False
    timeout_s: float = 0.0  # what the judged run allowed the SUT


@dataclass(frozen=True)
class ChainedExecution:
    """An execution as one record shows it, or as all of them do."""

    id: str
    case_id: str
    run: int  # the sequence number of the record that gave this grade
    began: datetime  # when its run began, which is the order of the tries
    score: BenchScore
    qualities: Qualities
    likeness: Likeness
    in_whole_run: bool  # that record is complete, and covered every case of its bench
    upstream: str | None = None
    sut_ms: int = 0
    tokens: int = 0
    overran: bool = False
    stop: Stop | None = None  # if a signal, a kill or the cost cap ended it
    short_timeout_s: float | None = None  # if a shorter timeout than the judged run's ended it

    @property
    def codes(self) -> set[str]:
        """The codes of this execution's failure modes."""
        return {mode.code for mode in self.score.failure_modes}

    @property
    def blocking_codes(self) -> set[str]:
        """The codes of its blocking failures."""
        return {mode.code for mode in self.score.failure_modes if mode.severity == "block"}

    @property
    def is_current(self) -> bool:
        """Whether the SUT met the judged run's task, and was graded in the judged run's way."""
        return self.likeness.same_task and self.likeness.same_grading

    @property
    def is_flawless(self) -> bool:
        """Whether the execution passed with full marks, and with no blocking failure."""
        return self.score.passed and self.score.score == 1 and not self.blocking_codes

    @property
    def was_stopped(self) -> bool:
        """Whether the operator ended it, so that nobody knows how it would have ended."""
        return self.stop is not None or self.short_timeout_s is not None

    @property
    def rubric_failed(self) -> bool:
        """Whether the grade tells of a fault in the rubric, and so says nothing of the answer."""
        return any(code.startswith("rubric.") for code in self.codes)

    @property
    def may_be_regraded(self) -> bool:
        """Whether a regrade would replace this grade, and could improve on it."""
        sut_failed = any(code.startswith("sut.") for code in self.codes)
        if sut_failed or self.was_stopped or not self.likeness.same_task:
            return False
        return self.rubric_failed or not self.likeness.same_grading

    def outlasted(self, stopped: "ChainedExecution") -> bool:
        """Whether this execution would still have been running when the other one was stopped."""
        if stopped.stop is not None:
            ran_as_long = self.score.wall_clock_ms >= stopped.stop.after_ms
            return ran_as_long and self.tokens >= stopped.stop.after_tokens
        return self.sut_ms > (stopped.short_timeout_s or 0) * 1000


def sighting(
    record: BenchRunReport, case: CaseResult, attempt: Attempt, likeness: Likeness
) -> ChainedExecution | None:
    """What one attempt of a record shows of its execution, or None if it says nothing of the SUT."""
    if attempt.execution_id is None:
        return None
    seen = ChainedExecution(
        id=attempt.execution_id,
        case_id=case.case_id,
        run=record.sequence or 0,
        began=record.started_at,
        score=_NO_SCORE,
        qualities=Qualities(),
        likeness=likeness,
        in_whole_run=record.complete and len(record.per_case) >= record.bench_case_count,
        upstream=record.upstream,
        sut_ms=attempt.sut_wall_clock_ms or 0,
        tokens=attempt.input_tokens + attempt.output_tokens,
        stop=attempt.stop,
    )
    if attempt.kind == "errored":
        return seen if seen.was_stopped else None
    graded = replace(seen, score=attempt.score, qualities=attempt, overran=attempt.overran)
    if CANCELLED in graded.codes:  # An older record does not say how far it had got.
        return replace(seen, stop=attempt.stop or Stop(after_tokens=seen.tokens))
    allowed_s = case.limits.timeout_s or 0
    if TIMED_OUT in graded.codes and allowed_s < likeness.timeout_s:
        return replace(graded, short_timeout_s=allowed_s)
    return graded


def as_it_stands(sightings: Sequence[ChainedExecution]) -> ChainedExecution:
    """Sum up all sightings of one execution. Of its most telling grades, the worst stands."""
    in_order = sorted(sightings, key=lambda seen: seen.began)
    telling = _preferring(in_order, lambda seen: seen.stop is None)
    telling = _preferring(telling, lambda seen: seen.likeness.same_grading)
    telling = _preferring(telling, lambda seen: not seen.rubric_failed)
    if telling[0].overran and len(telling) > 1:  # One overrun is not the last word, but a second is.
        telling = telling[1:]
    worst = min(telling, key=lambda seen: (seen.score.passed, seen.score.score))
    return replace(
        worst,
        began=in_order[0].began,
        score=_worst_score(worst.score, telling),
        qualities=_worst_qualities(worst.qualities, telling),
        tokens=max(seen.tokens for seen in sightings),  # a cache hit shows none
    )


def with_stand_ins(executions: Sequence[ChainedExecution]) -> list[ChainedExecution]:
    """Put in the place of each stopped execution the first one that outlasted it. The others stay failures.

    Leaving stopped executions out would let a timeout, a cap or Ctrl-C weed out the long, failing ones. One
    that ran longer is a fair draw of how the stopped one would have ended.
    """
    in_order = sorted(executions, key=lambda execution: execution.began)
    settled = []
    for position, execution in enumerate(in_order):
        stand_in = None
        if execution.was_stopped:
            stand_in = _stand_in(in_order, position)
        if stand_in is None:
            settled.append(execution)
        else:
            settled.append(replace(stand_in, began=execution.began))
    return settled


def _stand_in(in_order: Sequence[ChainedExecution], place: int) -> ChainedExecution | None:
    stopped = [in_order[place]]
    for position, candidate in enumerate(in_order):
        if not candidate.was_stopped:
            if all(candidate.outlasted(each) for each in stopped):
                return candidate
        elif position > place:  # This one might have been the stand-in, had it not been stopped too.
            stopped.append(candidate)
    return None


def _worst_score(worst: BenchScore, sightings: Sequence[ChainedExecution]) -> BenchScore:
    failure_modes: list[FailureMode] = []
    for seen in sightings:
        failure_modes += seen.score.failure_modes
    lowest = min(seen.score.score for seen in sightings)
    return worst.model_copy(update={"score": lowest, "failure_modes": tuple(dict.fromkeys(failure_modes))})


def _worst_qualities(of_worst: Qualities, sightings: Sequence[ChainedExecution]) -> Qualities:
    concerns = tuple(dict.fromkeys(concern for seen in sightings for concern in seen.qualities.concerns))
    mergeable = False if concerns else of_worst.mergeable
    return Qualities(mergeable=mergeable, concerns=concerns, assurance=of_worst.assurance)


def _preferring(
    sightings: Sequence[ChainedExecution], is_preferred: Callable[[ChainedExecution], bool]
) -> Sequence[ChainedExecution]:
    """The preferred sightings, or all of them if none is."""
    preferred = [seen for seen in sightings if is_preferred(seen)]
    return preferred or sightings
