"""The gate's conditions. Each is a pure function that returns why it is unmet, or None."""

import statistics
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from codegenie.benches.lint import HELD_OUT_FLOOR, needs_held_out
from codegenie.benches.validation import did_you_mean
from codegenie.core.record import BenchRunReport
from codegenie.evidence import bounds
from codegenie.evidence.commands import Commands
from codegenie.evidence.executions import PooledCase
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.staleness import Staleness
from codegenie.evidence.tiers import Tiers

_MOST_MORE = 20_000  # no bench holds more
_ROUNDING = 1e-12  # the mean of 0.7, 0.8 and 0.9 reaches 0.8


@dataclass(frozen=True)
class Evidence:
    """What is judged: a complete run, and those of its cases that the bench still has."""

    record: BenchRunReport
    cases: Sequence[PooledCase]
    staleness: Staleness
    minimums: Mapping[str, int]
    tiers: Tiers
    commands: Commands

    @cached_property
    def scores(self) -> list[float]:
        """One for each case."""
        return [case.score for case in self.cases]

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The bootstrap bound and the safe one."""
        record, seed = self.record, int(self.record.run_id[:8], 16)
        if self.scores == [case.score for case in record.per_case]:  # saves importing scipy
            return record.lower_bound_95, record.safe_lower_bound_95
        return bounds.lower_bound_95(self.scores, seed), bounds.safe_lower_bound_95(self.scores)

    @property
    def passed_count(self) -> int:
        """The cases whose every repeat passed."""
        return sum(case.passed for case in self.cases)


def really_ran(evidence: Evidence) -> str | None:
    """The answers came from a SUT that ran here."""
    record = evidence.record
    what = {"oracle": "the oracle, which is the reference fix", "patches": "patches submitted from elsewhere"}
    if record.sut.kind not in what:
        return None
    return (
        f"Run {record.sequence} graded {what[record.sut.kind]}: no SUT ran here, so it is never evidence."
        " Run the SUT itself, or name it with --sut."
    )


def graded_on_facts(evidence: Evidence) -> str | None:
    """No model had a say in the grade."""
    if not evidence.record.judged_by_model:
        return None
    return (
        f"Run {evidence.record.sequence} was judged by a model, so it is never evidence. Remove [gateway]"
        f" from bench.toml and the judge from the rubric, then `{evidence.commands.regrade(evidence.record)}`"
    )


def not_only_replayed(evidence: Evidence) -> str | None:
    """Each case has been executed at least once."""
    if not (replayed := [case.result.case_id for case in evidence.cases if not case.executed]):
        return None
    return (
        f"The chain holds only replays of {some_cases(replayed)} under this grading, and a replay is no"
        f" execution. Run the SUT live: `{evidence.commands.rerun(evidence.record, '--no-cache')}`"
    )


def covers_every_case(evidence: Evidence) -> str | None:
    """A subset never counts, not even once the other cases are deleted."""
    record, missing = evidence.record, evidence.staleness.not_covered
    if not missing and len(record.per_case) >= record.bench_case_count:
        return None
    total = len(evidence.cases) + len(missing)
    problem = (
        f"covers {len(evidence.cases)} of the bench's {total} cases; not covered: {listed(missing)}"
        if missing
        else f"covered a subset, {len(record.per_case)} of the {record.bench_case_count} cases of its day"
    )
    return f"Run {record.sequence} {problem}. Run every case: `{evidence.commands.rerun(record)}`"


def not_stale(evidence: Evidence) -> str | None:
    """Nothing that the run depended on has changed."""
    record, staleness = evidence.record, evidence.staleness
    if not staleness.changed:
        return None
    remedy = evidence.commands.refresh(record, staleness.needs_rerun)
    return f"Run {record.sequence} is stale: {staleness.what_changed()}. {remedy}"


def sources_readable(evidence: Evidence) -> str | None:
    """What cannot be read is not known to be fresh."""
    hidden = evidence.staleness.what_is_unreadable()
    causes = [f"Unreadable: {sources}. {why}" for why, sources in hidden.items()]
    return f"Run {evidence.record.sequence} may be stale. {listed(causes, ' ')}" if hidden else None


def isolated(evidence: Evidence) -> str | None:
    """Only runs of the judged run's class are pooled, so that one class is all there is to check."""
    record, wanted = evidence.record, evidence.tiers.isolation_class
    if record.isolation_class == wanted:
        return None
    return (
        f"Run {record.sequence} used {record.isolation_class} isolation, and the gate asks for {wanted}."
        f" Run it so: `{evidence.commands.rerun(record, isolation=wanted)}`"
    )


def tier_is_known(evidence: Evidence, tier: str) -> str | None:
    """The bench registers the tier, and the tier has a threshold."""
    if tier not in evidence.minimums:
        registered = list(evidence.minimums)
        return (
            f"The bench does not register the tier {tier!r}{did_you_mean(tier, registered)}; it has"
            f" {', '.join(registered) or 'none'}. Add it to min_cases_for_promotion in registration.py."
        )
    if tier not in evidence.tiers.thresholds:
        return f"The tier {tier!r} has no threshold. Add one under thresholds in trust-tiers.yaml."
    return None


def bound_reaches_threshold(evidence: Evidence, tier: str) -> str | None:
    """The smaller of the two bounds is high enough."""
    threshold, (bootstrap, safe) = evidence.tiers.thresholds.get(tier, 0), evidence.bounds
    if min(bootstrap, safe) + _ROUNDING >= threshold:
        return None
    few = f", as it needs {bounds.MIN_CASES_FOR_BOOTSTRAP} cases"
    more = more_to_pass(evidence.scores, threshold, int(evidence.record.run_id[:8], 16))
    return (
        f"The lower bound {_short_of(min(bootstrap, safe), threshold)} is below the {tier} threshold"
        f" {threshold:g} (safe bound {safe:.3f}, bootstrap bound {bootstrap:.3f}"
        f"{few if len(evidence.cases) < bounds.MIN_CASES_FOR_BOOTSTRAP else ''}). "
        + (
            f"Adding {_more(more)} to the bench should reach it."
            if more
            else "No bench is large enough for it."
        )
    )


def enough_passed(evidence: Evidence, tier: str) -> str | None:
    """The tier's minimum of cases passed."""
    minimum, passed = evidence.minimums.get(tier, 0), evidence.passed_count
    if passed >= minimum:
        return None
    return (
        f"{passed} of {len(evidence.cases)} cases passed, and {tier} needs a passed_count of {minimum}:"
        f" {_more(minimum - passed)}."
    )


def nothing_blocks(evidence: Evidence, tier: str) -> str | None:
    """No execution had a blocking failure, at any tier."""
    cases: dict[str, list[str]] = {}
    for case in evidence.cases:
        for code in case.blocking_codes():
            cases.setdefault(code, []).append(case.result.case_id)
    if not cases:
        return None
    found = listed([f"{code} in {some_cases(ids)}" for code, ids in sorted(cases.items())], "; ", 10)
    return f"Blocking failures occurred: {found}. None is allowed: mend the cause, as a rerun cannot undo it."


def enough_held_out(evidence: Evidence, tier: str) -> str | None:
    """From silver up, some cases were kept from the SUT's authors."""
    count = len(_held_out(evidence))
    if not needs_held_out(tier) or count >= HELD_OUT_FLOOR:
        return None
    return (
        f"The run has {count} of the {HELD_OUT_FLOOR} held-out cases that {tier} needs:"
        f' add {HELD_OUT_FLOOR - count} more with curation_class = "held-out".'
    )


def held_out_reaches_threshold(evidence: Evidence, tier: str) -> str | None:
    """From silver up, those cases are good enough by themselves."""
    scores, threshold = sorted(_held_out(evidence)), evidence.tiers.thresholds.get(tier, 0)
    if not needs_held_out(tier) or not scores or (mean := statistics.mean(scores)) + _ROUNDING >= threshold:
        return None
    mended = bisect_left(
        range(len(scores)),
        threshold,
        key=lambda count: (count + sum(scores[count:])) / len(scores) + _ROUNDING,
    )
    return (
        f"The held-out cases alone have a mean of {_short_of(mean, threshold)}, below the {tier} threshold"
        f" {threshold:g}. It takes full marks on {mended} more of the {len(scores)}."
    )


# Whether the run can speak for the SUT at all; and whether what it says is good enough for a tier.
ADMISSION = (really_ran, graded_on_facts, not_only_replayed, covers_every_case)
CURRENCY = (not_stale, sources_readable, isolated)
PERFORMANCE = (
    bound_reaches_threshold,
    enough_passed,
    nothing_blocks,
    enough_held_out,
    held_out_reaches_threshold,
)


def more_to_pass(scores: Sequence[float], threshold: float, seed: int) -> int | None:
    """How many new cases with full marks would lift both bounds to the threshold; None if no number would."""

    def safe(count: int) -> float:
        return bounds.safe_lower_bound_95([*scores, *[1.0] * count]) + _ROUNDING

    count = bisect_left(range(_MOST_MORE), threshold, 1, key=safe)
    while count < _MOST_MORE:  # the bootstrap bound is costly, and seldom the smaller by much
        if bounds.lower_bound_95([*scores, *[1.0] * count], seed) + _ROUNDING >= threshold:
            return count
        count += 1 + count // 20
    return None


def _held_out(evidence: Evidence) -> list[float]:
    return [case.score for case in evidence.cases if case.result.curation_class == "held-out"]


def _more(count: int) -> str:
    return f"{count:,} more passing case{'' if count == 1 else 's'}"


def _short_of(value: float, threshold: float) -> str:
    """With enough digits that it does not round up to the threshold."""
    return next(text for digits in range(3, 18) if float(text := f"{value:.{digits}f}") < threshold)
