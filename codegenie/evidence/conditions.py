"""The gate's conditions. Each is a pure function that returns the reason why it is unmet, or None."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from codegenie.benches.lint import HELD_OUT_FLOOR, needs_held_out
from codegenie.benches.validation import did_you_mean
from codegenie.core.record import BenchRunReport
from codegenie.core.score import Assurance
from codegenie.core.waiver import Waiver
from codegenie.evidence import bounds, remedies
from codegenie.evidence.freshness import cheapest_refresh
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.pooling import Pool, PooledCase
from codegenie.evidence.remedies import Purpose, Reason, Rerun
from codegenie.evidence.sources import TodaysSources
from codegenie.evidence.staleness import Staleness
from codegenie.evidence.standing import ROUNDING, Standing
from codegenie.evidence.tiers import Tiers

_MAX_CASES = 20_000  # No bench holds more.
_NOT_RUN_HERE = {
    "oracle": "the oracle, which is the reference fix",
    "patches": "patches submitted from elsewhere",
}


@dataclass(frozen=True)
class Evidence:
    """What the gate judges: a complete run, and all that the chain holds on its cases."""

    record: BenchRunReport
    pool: Pool
    today: TodaysSources  # with a group, of its cases alone
    staleness: Staleness
    minimums: Mapping[str, int]  # the passed cases that each tier of the bench needs
    tiers: Tiers
    waivers: Sequence[Waiver] = ()
    group: str | None = None

    @cached_property
    def standing(self) -> Standing:
        """The figures of all the cases."""
        return Standing(self.pool.cases, self._bound_on)

    @cached_property
    def held_out(self) -> Standing:
        """The figures of the cases that were kept from the SUT's authors."""
        return self.standing.of(lambda case: case.is_held_out)

    @cached_property
    def by_group(self) -> dict[str, Standing]:
        """The figures of each group, by its name."""
        members: dict[str, list[PooledCase]] = {}
        for case in self.pool.cases:
            if case.result.group:
                members.setdefault(case.result.group, []).append(case)
        return {name: Standing(members[name], self._bound_on) for name in sorted(members)}

    @property
    def copies(self) -> dict[str, str]:
        """The id of each copy among the cases, with that of its original."""
        originals = self.today.originals
        return {case_id: originals[case_id] for case_id in originals if case_id in self.today.case_ids}

    @cached_property
    def unmergeable(self) -> list[str]:
        """The ids of the cases in which `require_mergeable` has cost an answer its score."""
        if not self.tiers.require_mergeable:
            return []
        return [
            case.case_id
            for case in self.pool.cases
            if any(execution.qualities.mergeable is False for execution in case.executions)
        ]

    def threshold(self, tier: str) -> float:
        """A tier's threshold. One that has none counts as 0 here, and fails `tier_is_known`."""
        return self.tiers.thresholds.get(tier, 0)

    def _bound_on(self, scores: Sequence[float]) -> float:
        """The record's own bounds serve where they can, which saves importing scipy."""
        same_seed = self.pool.first_run_id == self.record.run_id
        if same_seed and list(scores) == [case.score for case in self.record.per_case]:
            return min(self.record.lower_bound_95, self.record.safe_lower_bound_95)
        return bounds.smaller_bound(scores, seed=int(self.pool.first_run_id[:8], 16))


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
    replayed = [case.case_id for case in evidence.pool.cases if case.is_only_replayed and not case.is_dropped]
    if not replayed:
        return None
    problem = (
        f"The chain holds only replays of {some_cases(replayed)} under this grading,"
        " and a replay is no execution."
    )
    return Reason(problem, Rerun(evidence.record, Purpose.EXECUTE_LIVE))


def not_only_waived(evidence: Evidence) -> Reason | None:
    """A waiver takes an execution away, but not its case. Another execution must take its place."""
    present = [case for case in evidence.pool.cases if not case.is_dropped]
    waived = [case.case_id for case in present if not case.current and not case.is_only_replayed]
    if not waived:
        return None
    problem = f"Every execution of {some_cases(waived)} was waived, and a waiver is no pass."
    return Reason(problem, remedies.TryAgain(evidence.record, tuple(waived)))


def covers_every_case(evidence: Evidence) -> Reason | None:
    """The run must cover every case. A subset never counts, not even once the other cases are deleted."""
    record = evidence.record
    missing = evidence.staleness.not_covered
    if missing:
        total = len(evidence.today.case_ids)
        whose = "group's" if evidence.group else "bench's"
        problem = (
            f"Run {record.sequence} covers {total - len(missing)} of the {whose} {total} cases;"
            f" not covered: {listed(missing)}."
        )
    elif evidence.group is None and len(record.per_case) < record.bench_case_count:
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


def assured(evidence: Evidence) -> Reason | None:
    """Each answer that scored must have been checked with the assurance that the tiers ask for."""
    wanted = evidence.tiers.min_assurance
    if wanted is None:
        return None
    levels = get_args(Assurance)
    weaker = levels[: levels.index(wanted)]
    case_ids = []
    for case in evidence.pool.cases:
        if any((execution.qualities.assurance or "open") in weaker for execution in case.scoring):
            case_ids.append(case.case_id)
    if not case_ids:
        return None
    problem = f"The tiers file sets min_assurance to {wanted}, and {some_cases(case_ids)} scored with less."
    return Reason(problem, remedies.RaiseAssurance())


def judged_for_merging(evidence: Evidence) -> Reason | None:
    """If the tiers require mergeable answers, each answer that scored must have been judged for that."""
    if not evidence.tiers.require_mergeable:
        return None
    case_ids = []
    for case in evidence.pool.cases:
        if any(execution.qualities.mergeable is None for execution in case.scoring):
            case_ids.append(case.case_id)
    if not case_ids:
        return None
    problem = f"The tiers file sets require_mergeable, and that was not judged in {some_cases(case_ids)}."
    return Reason(problem, remedies.JudgeMergeable(evidence.record))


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
    """The lower bound must reach the tier's threshold."""
    threshold = evidence.threshold(tier)
    standing = evidence.standing
    if reaches(standing.bound, threshold):
        return None
    problem = f"The lower bound {_shown_below(standing.bound, threshold)} is below the {tier} threshold"
    problem += f" {threshold:g}."
    if len(standing.cases) < bounds.MIN_CASES_FOR_BOOTSTRAP:
        problem += f" It is 0 with fewer than {bounds.MIN_CASES_FOR_BOOTSTRAP} cases."
    total = None
    if standing.mean > threshold:
        total = bounds.cases_to_reach(standing.scores, threshold, _MAX_CASES)
    outlook = _outlook(f"mean score of {standing.mean:.2f}", total, len(standing.scores))
    return Reason(f"{problem} {outlook}{_on_merging(evidence)}")


def enough_passed(evidence: Evidence, tier: str) -> Reason | None:
    """At least the tier's minimum of cases must have passed."""
    minimum = evidence.minimums.get(tier, 0)
    passed = evidence.standing.passed_count
    if passed >= minimum:
        return None
    count = len(evidence.pool.cases)
    total = None
    if passed:
        total = math.ceil(minimum * count / passed)
    problem = f"The passed_count is {passed}, and {tier} needs {minimum}."
    return Reason(f"{problem} {_outlook('pass rate', total, count)}{_on_merging(evidence)}")


def nothing_blocks(evidence: Evidence, tier: str) -> Reason | None:
    """No execution may have had a blocking failure, whatever the tier."""
    case_ids_by_code: dict[str, dict[str, None]] = {}
    first = None
    for case in evidence.pool.cases:
        for execution in case.executions:
            for code in execution.blocking_codes:
                case_ids_by_code.setdefault(code, {})[execution.case_id] = None
                first = first or execution
    if first is None:
        return None
    failures = [f"{code} in {some_cases(list(ids))}" for code, ids in sorted(case_ids_by_code.items())]
    problem = (
        f"Blocking failures occurred: {listed(failures, '; ', most=10)}."
        " No tier allows one. Mend the cause, since a rerun cannot undo it."
    )
    return Reason(problem, remedies.Waive(first.run, first.case_id))


def enough_held_out(evidence: Evidence, tier: str) -> Reason | None:
    """From silver up, some cases must have been kept from the SUT's authors."""
    count = sum(not case.is_dropped for case in evidence.held_out.cases)
    if not needs_held_out(tier) or count >= HELD_OUT_FLOOR:
        return None
    problem = f"The run has {count} of the {HELD_OUT_FLOOR} held-out cases that {tier} needs."
    return Reason(problem, remedies.AddHeldOutCases(HELD_OUT_FLOOR - count))


def held_out_reaches_threshold(evidence: Evidence, tier: str) -> Reason | None:
    """From silver up, the mean of the held-out cases alone must reach the threshold."""
    held_out = evidence.held_out
    threshold = evidence.threshold(tier)
    if not needs_held_out(tier) or not held_out.cases or reaches(held_out.mean, threshold):
        return None
    return Reason(
        f"The held-out cases alone have a mean of {_shown_below(held_out.mean, threshold)},"
        f" below the {tier} threshold {threshold:g}. {_outlook('mean', None, len(held_out.cases))}"
    )


# Whether the run can speak for the SUT at all.
ADMISSION = (really_ran, graded_on_facts, not_only_replayed, not_only_waived, covers_every_case)
# Whether it speaks for today's SUT and bench, under the conditions that the team asks for.
CURRENCY = (not_stale, sources_readable, isolated, assured, judged_for_merging)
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
    return value + ROUNDING >= threshold


def _outlook(rate: str, total: int | None, count: int) -> str:
    """Say what growing the bench from `count` cases would do. `total` is how many it would take in all."""
    if total is None or total > _MAX_CASES:
        return f"At the present {rate}, no number of new cases would reach it."
    if total - count == 1:
        return f"At the present {rate}, it would likely take 1 new case."
    return f"At the present {rate}, it would likely take about {total - count:,} new cases."


def _on_merging(evidence: Evidence) -> str:
    if not evidence.unmergeable:
        return ""
    return " Answers that are not mergeable count as failures, by require_mergeable."


def _shown_below(value: float, threshold: float) -> str:
    """A value that is below the threshold, with enough digits that it does not round up to it."""
    for digits in range(3, 18):
        text = f"{value:.{digits}f}"
        if float(text) < threshold:
            return text
    return repr(value)
