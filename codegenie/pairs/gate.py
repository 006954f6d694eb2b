"""Compare two results profile by profile, so that a gain on one cannot hide a loss on another."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from codegenie.core.errors import CodegenieError
from codegenie.core.model import Model
from codegenie.pairs.aggregate import figures
from codegenie.pairs.results import Figures, PairOutcome, Results, Scored, Skipped

MIN_PAIRS = 5
MAX_BYTES = 64 * 2**20
_REMAKE = "Write both files with `codegenie pairs --json`, on the same corpus and with the same options."


class ProfileCheck(Model):
    """One detector on the gating pairs of one profile. With no such pair there are no figures."""

    sut: str
    profile: str
    status: Literal["held", "regressed", "ungated"]
    pairs: int
    baseline: Figures | None = None
    candidate: Figures | None = None


class Decision(Model):
    """What `pairs gate` concludes."""

    kind: Literal["pairs_gate"] = "pairs_gate"
    accepted: bool
    reasons: tuple[str, ...]
    ungated: tuple[str, ...]
    tolerance: float
    profiles: tuple[ProfileCheck, ...]


def read_results(path: Path) -> Results:
    """Read a file that `codegenie pairs --json` wrote."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise CodegenieError(f"{path} is larger than {MAX_BYTES // 2**20} MiB.", _REMAKE)
        return Results.model_validate(json.loads(data))
    except OSError as error:
        raise CodegenieError(f"Cannot read {path}: {error.strerror}.", _REMAKE) from error
    except (ValueError, RecursionError) as error:
        cause = "its fields are not those of a result" if isinstance(error, ValidationError) else error
        raise CodegenieError(f"{path} is not the output of `pairs --json`: {cause}.", _REMAKE) from error


def gate(baseline: Results, candidate: Results, tolerance: float = 0.0) -> Decision:
    """Reject when the pair-correct rate or J of any profile drops by more than the tolerance."""
    if baseline.rules != candidate.rules:
        raise CodegenieError(
            f"The baseline was scored with {baseline.rules}, the candidate with {candidate.rules}.", _REMAKE
        )
    checks = [
        _check(before, after, profile, tolerance)
        for before, after in _matched(baseline, candidate)
        for profile in sorted({outcome.provenance for outcome in before.outcomes + after.outcomes})
    ]
    regressed = sorted({check.profile for check in checks if check.status == "regressed"})
    return Decision(
        accepted=not regressed,
        reasons=tuple(f"profile_regression:{profile}" for profile in regressed),
        ungated=tuple(sorted({check.profile for check in checks if check.status == "ungated"})),
        tolerance=tolerance,
        profiles=tuple(checks),
    )


def gates(outcome: PairOutcome) -> bool:
    """Whether a pair may decide a gate: unseen by tuning, always available, and with a label to rely on."""
    return outcome.split == "holdout" and outcome.vendored and outcome.review_tier in ("seeded", "reviewed")


def _matched(baseline: Results, candidate: Results) -> Iterator[tuple[Scored, Scored]]:
    """Two lone detectors are compared whatever their names; otherwise namesakes are."""
    lone = len(baseline.detectors) == len(candidate.detectors) == 1
    for before in baseline.detectors:
        after = next((d for d in candidate.detectors if lone or d.sut == before.sut), None)
        if after is None:
            raise CodegenieError(f"The candidate has no result for {before.sut}.", _REMAKE)
        yield _usable(before, "baseline"), _usable(after, "candidate")


def _usable(detector: Scored | Skipped, role: str) -> Scored:
    if isinstance(detector, Skipped):
        raise CodegenieError(f"The {role} skipped {detector.sut}: {detector.reason}", "Score it, or drop it.")
    if not detector.complete:
        raise CodegenieError(f"The {role}'s run of {detector.sut} is incomplete.", "Run it again.")
    return detector


def _check(before: Scored, after: Scored, profile: str, tolerance: float) -> ProfileCheck:
    old = [outcome for outcome in before.outcomes if gates(outcome) and outcome.provenance == profile]
    if not old:
        return ProfileCheck(sut=after.sut, profile=profile, status="ungated", pairs=0)
    # The baseline's pairs decide, so that a candidate gains nothing by dropping or relabelling hard ones.
    offered = {(outcome.pair, outcome.digest): outcome for outcome in after.outcomes}
    if lost := [outcome.pair for outcome in old if (outcome.pair, outcome.digest) not in offered]:
        raise CodegenieError(
            f"The candidate lacks or changes {len(lost)} of the baseline's gating pairs, first {lost[0]}.",
            _REMAKE,
        )
    was, now = figures(old), figures([offered[outcome.pair, outcome.digest] for outcome in old])
    drop = max(was.pair_correct.value - now.pair_correct.value, was.youden.value - now.youden.value)
    status: Literal["held", "regressed", "ungated"] = "ungated"
    if len(old) >= MIN_PAIRS:
        status = "regressed" if round(drop, 12) > tolerance else "held"  # 0.8 - 0.7 is a hair above 0.1
    return ProfileCheck(
        sut=after.sut, profile=profile, status=status, pairs=len(old), baseline=was, candidate=now
    )
