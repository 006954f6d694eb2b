"""Put the two cases of each pair back together, and count."""

from collections.abc import Callable, Iterable, Sequence

from codegenie.core.record import BenchRunReport
from codegenie.core.score import BenchScore
from codegenie.pairs.intervals import rate_interval, youden_interval
from codegenie.pairs.models import SIDES
from codegenie.pairs.results import Estimate, Figures, Losses, PairOutcome, Rate, Scored, Scores
from codegenie.pairs.sides import Sides


def aggregate(pairs: Sequence[Sides], report: BenchRunReport) -> Scored:
    """A detector's figures from the record of its run."""
    cases = {case.case_id: case for case in report.per_case}
    outcomes = [outcome(pair, *(cases[pair.listed.case_id(side)] for side in SIDES)) for pair in pairs]
    return Scored(
        sut=report.sut.name,
        run_id=report.run_id,
        sequence=report.sequence,
        chain_head=report.chain_head,
        complete=report.complete,
        isolation_class=report.isolation_class,
        cost_usd=report.total_cost_usd,
        overall=scores(outcomes),
        losses=Losses(
            **{name: sum(getattr(o.losses, name) for o in outcomes) for name in Losses.model_fields}
        ),
        per_profile=_grouped(outcomes, lambda o: [o.provenance]),
        per_mechanism=_grouped(outcomes, lambda o: o.mechanisms),
        per_tier=_grouped(outcomes, lambda o: [o.review_tier]),
        per_language=_grouped(outcomes, lambda o: [o.language]),
        outcomes=tuple(outcomes),
    )


def outcome(sides: Sides, vulnerable: BenchScore, fixed: BenchScore) -> PairOutcome:
    """One pair's outcome. Only a passed case is evidence: a crash is neither detection nor silence."""
    pair, graded = sides.listed.pair, dict(zip(SIDES, (vulnerable, fixed), strict=True))
    reasons = [f"{side}:{mode.code}" for side in SIDES for mode in graded[side].failure_modes]
    labels = sides.labels
    losses = Losses(
        parse_failed_files=sum(
            max(len(labels[side].parse_failed), _count(graded[side], "parse_failed_files")) for side in SIDES
        ),
        language_unsupported=any(reason.endswith(":pair.language_unsupported") for reason in reasons)
        or any(labels[side].language_unsupported for side in SIDES),
        unadjudicated_proposals=sum(_count(graded[side], "unadjudicated_proposals") for side in SIDES),
        weak_labels=sum(row.weak for row in pair.expected),
        unresolved_function_labels=sum(
            before.unresolved or after.unresolved
            for before, after in zip(*(labels[side].targets for side in SIDES), strict=True)
        ),
        known_limit=pair.known_limit is not None,
        # The rubric gives a breakdown exactly when it had a scan to judge.
        failed_sides=sum(not graded[side].breakdown for side in SIDES),
    )
    return PairOutcome(
        pair=sides.listed.key,
        digest=sides.digest,
        **pair.model_dump(include={"provenance", "split", "review_tier", "vendored"}),
        language=sides.language,
        mechanisms=tuple(sorted({row.mechanism for row in pair.expected})),
        detected=vulnerable.passed,
        leak_free=fixed.passed,
        reasons=tuple(reasons),
        losses=losses,
    )


def _count(score: BenchScore, key: str) -> int:
    return round(score.breakdown.get(key, 0))


def figures(outcomes: Sequence[PairOutcome]) -> Figures:
    """Counts, rates and intervals over at least one pair."""
    total = len(outcomes)
    right = sum(o.correct for o in outcomes)
    wrong = sum(not o.detected and not o.leak_free for o in outcomes)
    return Figures(
        pairs=total,
        detected=_rate(sum(o.detected for o in outcomes), total),
        leak_free=_rate(sum(o.leak_free for o in outcomes), total),
        pair_correct=_rate(right, total),
        # The same as detected rate + leak-free rate - 1, but exactly 0 where it should be.
        youden=Estimate(value=(right - wrong) / total, interval_95=youden_interval(right, wrong, total)),
    )


def scores(outcomes: Sequence[PairOutcome]) -> Scores:
    """The full figures with the achievable ones beside them."""
    achievable = [o for o in outcomes if not o.losses.known_limit]
    return Scores(**dict(figures(outcomes)), achievable=figures(achievable) if achievable else None)


def _rate(count: int, total: int) -> Rate:
    return Rate(count=count, value=count / total, interval_95=rate_interval(count, total))


def _grouped(
    outcomes: Sequence[PairOutcome], keys: Callable[[PairOutcome], Iterable[str]]
) -> dict[str, Scores]:
    names = sorted({name for o in outcomes for name in keys(o)})
    return {name: scores([o for o in outcomes if name in keys(o)]) for name in names}
