"""The gate's conditions. Each is a pure function that returns the reason why it is unmet, or None."""

import statistics
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from codegenie.benches.lint import HELD_OUT_FLOOR, needs_held_out
from codegenie.benches.validation import did_you_mean
from codegenie.core.record import BenchRunReport
from codegenie.evidence import bounds, remedies
from codegenie.evidence.executions import PooledCase
from codegenie.evidence.freshness import cheapest_refresh
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.remedies import Purpose, Reason, Rerun
from codegenie.evidence.staleness import Staleness
from codegenie.evidence.tiers import Tiers

_MAX_CASES_TO_ADD = 20_000  # No bench holds more cases.
_ROUNDING = 1e-12  # With this slack, the mean of 0.7, 0.8 and 0.9 reaches 0.8.
_NOT_RUN_HERE = {
    "oracle": "the oracle, which is the reference fix",
    "patches": "patches submitted from elsewhere",
}


@dataclass(frozen=True)
class LowerBounds:
    """The two lower bounds on the mean score."""

    bootstrap: float
    safe: float

    @property
    def smaller(self) -> float:
        """The bound that the gate goes by."""
        return min(self.bootstrap, self.safe)


@dataclass(frozen=True)
class Evidence:
    """What the gate judges: a complete run, and those of its cases that the bench still has."""

    record: BenchRunReport
    cases: Sequence[PooledCase]
    staleness: Staleness
    minimums: Mapping[str, int]  # the passed cases that each tier of the bench needs
    tiers: Tiers

    @cached_property
    def scores(self) -> list[float]:
        """The score of each case, over all its executions."""
        return [case.score for case in self.cases]

    @property
    def held_out_scores(self) -> list[float]:
        """The scores of the cases that were kept from the SUT's authors."""
        return [case.score for case in self.cases if case.result.curation_class == "held-out"]

    @property
    def seed(self) -> int:
        """The bootstrap's seed, which is the one that the run itself used."""
        return int(self.record.run_id[:8], 16)

    @cached_property
    def bounds(self) -> LowerBounds:
        """The bounds on `scores`. The record's own serve where they can, which saves importing scipy."""
        recorded_scores = [case.score for case in self.record.per_case]
        if self.scores == recorded_scores:
            return LowerBounds(self.record.lower_bound_95, self.record.safe_lower_bound_95)
        bootstrap = bounds.lower_bound_95(self.scores, self.seed)
        return LowerBounds(bootstrap, bounds.safe_lower_bound_95(self.scores))

    @property
    def passed_count(self) -> int:
        """The number of cases that passed in every execution."""
        return sum(case.passed for case in self.cases)

    def threshold(self, tier: str) -> float:
        """A tier's threshold. One that has none counts as 0 here, and fails `tier_is_known`."""
        return self.tiers.thresholds.get(tier, 0)


def really_ran(evidence: Evidence) -> Reason | None:
    """The answers must come from a SUT that ran here."""
    record = evidence.record
    if record.sut.kind not in _NOT_RUN_HERE:
        return None
    graded = _NOT_RUN_HERE[record.sut.kind]
    problem = f"Run {record.sequence} graded {graded}: no SUT ran here, so it is never evidence."
    return Reason(problem, remedies.ChooseRealSut())


def graded_on_facts(evidence: Evidence) -> Reason | None:
    """No model may have had a say in the grade."""
    record = evidence.record
    if not record.judged_by_model:
        return None
    problem = f"Run {record.sequence} was judged by a model, so it is never evidence."
    return Reason(problem, remedies.RemoveJudge(record))


def not_only_replayed(evidence: Evidence) -> Reason | None:
    """Each case must have been executed at least once."""
    replayed = [case.result.case_id for case in evidence.cases if not case.executed]
    if not replayed:
        return None
    problem = (
        f"The chain holds only replays of {some_cases(replayed)} under this grading,"
        " and a replay is no execution."
    )
    return Reason(problem, Rerun(evidence.record, Purpose.EXECUTE_LIVE))


def covers_every_case(evidence: Evidence) -> Reason | None:
    """The run must cover every case. A subset never counts, not even once the other cases are deleted."""
    record = evidence.record
    missing = evidence.staleness.not_covered
    if missing:
        total = len(evidence.cases) + len(missing)
        problem = (
            f"Run {record.sequence} covers {len(evidence.cases)} of the bench's {total} cases;"
            f" not covered: {listed(missing)}."
        )
    elif len(record.per_case) < record.bench_case_count:
        problem = (
            f"Run {record.sequence} covered a subset: {len(record.per_case)} of the"
            f" {record.bench_case_count} cases that the bench had then."
        )
    else:
        return None
    return Reason(problem, Rerun(record, Purpose.COVER_EVERY_CASE))


def not_stale(evidence: Evidence) -> Reason | None:
    """Nothing that the run depended on may have changed."""
    if not evidence.staleness.changed:
        return None
    problem = f"Run {evidence.record.sequence} is stale: {evidence.staleness.what_changed()}."
    return Reason(problem, cheapest_refresh(evidence.record, evidence.staleness))


def sources_readable(evidence: Evidence) -> Reason | None:
    """Every source must be readable, or it is not known to be unchanged."""
    hidden = evidence.staleness.what_is_unreadable()
    if not hidden:
        return None
    causes = [f"Unreadable: {sources}. {cause}" for cause, sources in hidden.items()]
    return Reason(f"Run {evidence.record.sequence} may be stale. {listed(causes, ' ')}")


def isolated(evidence: Evidence) -> Reason | None:
    """The run must have the isolation class that the tiers ask for. All pooled runs share that class."""
    record = evidence.record
    wanted = evidence.tiers.isolation_class
    if record.isolation_class == wanted:
        return None
    problem = (
        f"Run {record.sequence} used {record.isolation_class} isolation, and the gate asks for {wanted}."
    )
    return Reason(problem, Rerun(record, Purpose.ISOLATE, wanted))


def tier_is_known(evidence: Evidence, tier: str) -> Reason | None:
    """The bench must register the tier, and the tier must have a threshold."""
    if tier not in evidence.minimums:
        registered = list(evidence.minimums)
        hint = did_you_mean(tier, registered)
        listing = ", ".join(registered) or "none"
        problem = f"The bench does not register the tier {tier!r}{hint}; it has {listing}."
        return Reason(problem, remedies.RegisterTier())
    if tier not in evidence.tiers.thresholds:
        return Reason(f"The tier {tier!r} has no threshold.", remedies.SetThreshold())
    return None


def bound_reaches_threshold(evidence: Evidence, tier: str) -> Reason | None:
    """The smaller of the two bounds must reach the tier's threshold."""
    threshold = evidence.threshold(tier)
    lower = evidence.bounds
    if reaches(lower.smaller, threshold):
        return None
    both = f"safe bound {lower.safe:.3f}, bootstrap bound {lower.bootstrap:.3f}"
    if len(evidence.cases) < bounds.MIN_CASES_FOR_BOOTSTRAP:
        both += f", as it needs {bounds.MIN_CASES_FOR_BOOTSTRAP} cases"
    shown = _shown_below(lower.smaller, threshold)
    problem = f"The lower bound {shown} is below the {tier} threshold {threshold:g} ({both})."
    more = more_to_pass(evidence.scores, threshold, evidence.seed)
    if more is None:
        return Reason(f"{problem} No bench is large enough to reach it.")
    return Reason(f"{problem} Adding {_more_passing_cases(more)} to the bench should reach it.")


def enough_passed(evidence: Evidence, tier: str) -> Reason | None:
    """At least the tier's minimum of cases must have passed."""
    minimum = evidence.minimums.get(tier, 0)
    passed = evidence.passed_count
    if passed >= minimum:
        return None
    return Reason(
        f"{passed} of {len(evidence.cases)} cases passed, and {tier} needs a passed_count of {minimum}:"
        f" {_more_passing_cases(minimum - passed)}."
    )


def nothing_blocks(evidence: Evidence, tier: str) -> Reason | None:
    """No execution may have had a blocking failure, whatever the tier."""
    case_ids_by_code: dict[str, list[str]] = {}
    for case in evidence.cases:
        for code in case.blocking_codes():
            case_ids_by_code.setdefault(code, []).append(case.result.case_id)
    if not case_ids_by_code:
        return None
    failures = [f"{code} in {some_cases(case_ids)}" for code, case_ids in sorted(case_ids_by_code.items())]
    return Reason(
        f"Blocking failures occurred: {listed(failures, '; ', most=10)}."
        " No tier allows one. Mend the cause, since a rerun cannot undo it."
    )


def enough_held_out(evidence: Evidence, tier: str) -> Reason | None:
    """From silver up, some cases must have been kept from the SUT's authors."""
    count = len(evidence.held_out_scores)
    if not needs_held_out(tier) or count >= HELD_OUT_FLOOR:
        return None
    problem = f"The run has {count} of the {HELD_OUT_FLOOR} held-out cases that {tier} needs."
    return Reason(problem, remedies.AddHeldOutCases(HELD_OUT_FLOOR - count))


def held_out_reaches_threshold(evidence: Evidence, tier: str) -> Reason | None:
    """From silver up, the mean of the held-out cases alone must reach the threshold."""
    scores = evidence.held_out_scores
    if not needs_held_out(tier) or not scores:
        return None
    threshold = evidence.threshold(tier)
    mean = statistics.mean(scores)
    if reaches(mean, threshold):
        return None
    return Reason(
        f"The held-out cases alone have a mean of {_shown_below(mean, threshold)},"
        f" below the {tier} threshold {threshold:g}."
        f" It takes full marks on {_fewest_to_mend(scores, threshold)} more of the {len(scores)}."
    )


# Whether the run can speak for the SUT at all.
ADMISSION = (really_ran, graded_on_facts, not_only_replayed, covers_every_case)
# Whether it speaks for today's SUT and bench, under the isolation that the team asks for.
CURRENCY = (not_stale, sources_readable, isolated)
# Whether what it says is good enough for one tier.
FOR_A_TIER = (
    tier_is_known,
    bound_reaches_threshold,
    enough_passed,
    nothing_blocks,
    enough_held_out,
    held_out_reaches_threshold,
)


def reaches(value: float, threshold: float) -> bool:
    """Whether a value reaches a threshold, where a miss by rounding alone does not count."""
    return value + _ROUNDING >= threshold


def more_to_pass(scores: Sequence[float], threshold: float, seed: int) -> int | None:
    """How many new cases with full marks would lift both bounds to the threshold; None if no number would."""

    def with_full_marks(count: int) -> list[float]:
        return [*scores] + [1.0] * count

    def safe_bound_suffices(count: int) -> bool:
        return reaches(bounds.safe_lower_bound_95(with_full_marks(count)), threshold)

    count = bisect_left(range(_MAX_CASES_TO_ADD), True, lo=1, key=safe_bound_suffices)
    # The bootstrap bound is costly, and seldom the smaller by much, so it is tried from there in steps of 5%.
    while count < _MAX_CASES_TO_ADD:
        if reaches(bounds.lower_bound_95(with_full_marks(count), seed), threshold):
            return count
        count += 1 + count // 20
    return None


def _fewest_to_mend(scores: Sequence[float], threshold: float) -> int:
    """How many of the lowest scores must become 1 for the mean to reach the threshold."""
    ascending = sorted(scores)

    def suffices(mended: int) -> bool:
        total = mended + sum(ascending[mended:])
        return reaches(total / len(ascending), threshold)

    return bisect_left(range(len(ascending)), True, key=suffices)


def _more_passing_cases(count: int) -> str:
    if count == 1:
        return "1 more passing case"
    return f"{count:,} more passing cases"


def _shown_below(value: float, threshold: float) -> str:
    """A value that is below the threshold, with enough digits that it does not round up to it."""
    for digits in range(3, 18):
        text = f"{value:.{digits}f}"
        if float(text) < threshold:
            return text
    return repr(value)
