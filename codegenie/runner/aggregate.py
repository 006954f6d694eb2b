"""From attempts to cases, and from cases to the figures of a run. The unit is the case."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from codegenie.core.digests import value_digest
from codegenie.core.record import CaseResult, ErroredAttempt, GradedAttempt
from codegenie.core.score import BenchScore
from codegenie.core.tree import digest_of
from codegenie.evidence import bounds, groups, repeats
from codegenie.runner.cache import Cache
from codegenie.runner.plan import Plan, PlannedCase


class Tally:
    """Gathers attempts, and announces each case when its last repeat is in."""

    def __init__(self, plan: Plan, on_case: Callable[[CaseResult], None]) -> None:
        self._plan, self._on_case = plan, on_case
        self._attempts: dict[str, dict[int, GradedAttempt | ErroredAttempt]] = {}
        self._cases: dict[str, CaseResult] = {}

    def add(self, case: PlannedCase, attempt: GradedAttempt | ErroredAttempt) -> None:
        """Take one attempt. Taking it twice changes nothing."""
        case_id = case.job.case.id
        attempts = self._attempts.setdefault(case_id, {})
        attempts[attempt.repeat] = attempt
        if len(attempts) == self._plan.repeats and case_id not in self._cases:
            self._cases[case_id] = case_result(case, [attempts[repeat] for repeat in sorted(attempts)])
            self._on_case(self._cases[case_id])

    def cases(self) -> tuple[CaseResult, ...]:
        """Every case, in the plan's order."""
        return tuple(self._cases[case.job.case.id] for case in self._plan.cases)


def case_result(case: PlannedCase, attempts: Sequence[GradedAttempt | ErroredAttempt]) -> CaseResult:
    """Average a case's repeats. An errored one counts as 0: it never leaves the denominator."""
    spec = case.job.case.spec
    scores = [
        attempt.score
        if attempt.kind == "graded"
        else BenchScore(passed=False, score=0, cost_usd=attempt.cost_usd)
        for attempt in attempts
    ]
    keys = dict.fromkeys(key for score in scores for key in score.breakdown)
    errors = [f"error: {attempt.reason}" for attempt in attempts if attempt.kind == "errored"]
    return CaseResult(
        case_id=spec.case_id,
        passed=all(score.passed for score in scores),
        score=statistics.mean(score.score for score in scores),
        breakdown={key: statistics.mean(score.breakdown.get(key, 0.0) for score in scores) for key in keys},
        failure_modes=tuple(dict.fromkeys(mode for score in scores for mode in score.failure_modes)),
        cost_usd=math.fsum(score.cost_usd for score in scores),
        wall_clock_ms=sum(score.wall_clock_ms for score in scores),
        cached=all(attempt.kind == "graded" and attempt.cached for attempt in attempts),
        reason=next(filter(None, [*errors, *(attempt.reason for attempt in attempts)]), None),
        disposition=spec.disposition,
        difficulty=spec.difficulty,
        curation_class=spec.curation_class,
        input_tokens=sum(attempt.input_tokens for attempt in attempts),
        output_tokens=sum(attempt.output_tokens for attempt in attempts),
        limits=case.job.limits,
        sources=case.sources.as_record(),
        solve_key=case.solve_key,
        plan_key=case.plan_key,
        attempts=tuple(attempts),
    )


def figures(cases: Sequence[CaseResult], run_id: str, cache: Cache) -> dict[str, Any]:
    """The fields of a report that follow from its cases."""
    scores, seed = [case.score for case in cases], int(run_id[:8], 16)
    key = value_digest(["bounds", scores, seed])
    if (both := cache.get(key)) is None:  # kept, so that a cached run never imports scipy
        both = [bounds.lower_bound_95(scores, seed), bounds.safe_lower_bound_95(scores)]
        cache.put(key, both)
    blocking = {mode.code for case in cases for mode in case.failure_modes if mode.severity == "block"}
    reliability = repeats.reliability(cases, len(cases[0].attempts))
    return {
        **{f"by_{label}": found for label, found in groups.by_label(cases).items()},
        "pass_at_k": reliability.pass_at_k,
        "pass_hat_k": reliability.pass_hat_k,
        "flaky_cases": tuple(repeats.flaky_cases(cases)),
        "mean_score": statistics.mean(scores),
        "score_stddev": statistics.stdev(scores) if len(scores) > 1 else 0.0,
        "lower_bound_95": both[0],
        "safe_lower_bound_95": both[1],
        "passed_count": sum(case.passed for case in cases),
        "total_cost_usd": math.fsum(case.cost_usd for case in cases),
        "block_severity_failure_modes": tuple(sorted(blocking)),
    }


def gateway_facts(plan: Plan) -> dict[str, Any]:
    """The fields of a report that say where the replies of models came from."""
    if access := plan.access:
        mode = access.settings.mode
        upstream, cassettes = None if mode == "replay" else access.settings.upstream, access.corpus_digest()
        return {"gateway_mode": mode, "upstream": upstream, "cassette_corpus_digest": cassettes}
    if plan.stored:  # its answers still stem from those replies
        return plan.stored.record.model_dump(include={"gateway_mode", "upstream", "cassette_corpus_digest"})
    return {"cassette_corpus_digest": digest_of(b"")}


def first_error(cases: Sequence[CaseResult]) -> str | None:
    """Why a run is incomplete, if any attempt ended in an error."""
    errors = [(case, attempt) for case in cases for attempt in case.attempts if attempt.kind == "errored"]
    if not errors:
        return None
    others = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    return f"{errors[0][0].case_id}{others}: {errors[0][1].reason}"
