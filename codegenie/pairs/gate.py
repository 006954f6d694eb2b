"""Compare two results profile by profile, so that a gain on one profile cannot hide a loss on another."""

import json
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from codegenie.core.errors import CodegenieError
from codegenie.core.model import Model
from codegenie.pairs.figures import figures
from codegenie.pairs.results import Figures, PairOutcome, Results, Scored, Skipped

MIN_PAIRS = 5
MAX_BYTES = 64 * 2**20
_REMAKE = "Write both files with `codegenie pairs --json`, on the same corpus and with the same options."

Status = Literal["held", "regressed", "ungated"]


class ProfileCheck(Model):
    """How one detector did on the gating pairs of one profile. With no such pair there are no figures."""

    sut: str
    profile: str
    status: Status
    pairs: int
    baseline: Figures | None = None
    candidate: Figures | None = None


class Decision(Model):
    """The conclusion of `pairs gate`."""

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
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CodegenieError(f"Cannot read {path}: {error.strerror}.", _REMAKE) from error
    if len(content) > MAX_BYTES:
        raise CodegenieError(f"{path} is larger than {MAX_BYTES // 2**20} MiB.", _REMAKE)
    problem = f"{path} is not the output of `pairs --json`"
    try:
        return Results.model_validate(json.loads(content))
    except ValidationError as error:
        raise CodegenieError(f"{problem}: its fields are not those of a result.", _REMAKE) from error
    except (ValueError, RecursionError) as error:
        raise CodegenieError(f"{problem}: {error}.", _REMAKE) from error


def gate(baseline: Results, candidate: Results, tolerance: float = 0.0) -> Decision:
    """Reject the candidate if the pair-correct rate or J of any profile drops by more than the tolerance."""
    if baseline.rules != candidate.rules:
        raise CodegenieError(
            f"The baseline was scored with {baseline.rules}, the candidate with {candidate.rules}.", _REMAKE
        )
    checks = []
    for detector in baseline.detectors:
        counterpart = _counterpart(detector.sut, baseline, candidate)
        before = _require_scored(detector, "baseline")
        after = _require_scored(counterpart, "candidate")
        profiles = {outcome.provenance for outcome in before.outcomes + after.outcomes}
        for profile in sorted(profiles):
            checks.append(_check_profile(before, after, profile, tolerance))
    regressed = _profiles_with("regressed", checks)
    return Decision(
        accepted=not regressed,
        reasons=tuple(f"profile_regression:{profile}" for profile in regressed),
        ungated=tuple(_profiles_with("ungated", checks)),
        tolerance=tolerance,
        profiles=tuple(checks),
    )


def is_gating(outcome: PairOutcome) -> bool:
    """Whether a pair may decide the gate: tuning never saw it, it is always there, and its label is sound."""
    return outcome.split == "holdout" and outcome.vendored and outcome.review_tier in ("seeded", "reviewed")


def _profiles_with(status: Status, checks: list[ProfileCheck]) -> list[str]:
    return sorted({check.profile for check in checks if check.status == status})


def _counterpart(sut: str, baseline: Results, candidate: Results) -> Scored | Skipped:
    """Return the candidate's detector of that name. Two lone detectors match whatever their names."""
    if len(baseline.detectors) == 1 and len(candidate.detectors) == 1:
        return candidate.detectors[0]
    for detector in candidate.detectors:
        if detector.sut == sut:
            return detector
    raise CodegenieError(f"The candidate has no result for {sut}.", _REMAKE)


def _require_scored(detector: Scored | Skipped, role: str) -> Scored:
    if isinstance(detector, Skipped):
        raise CodegenieError(
            f"The {role} skipped {detector.sut}: {detector.reason}",
            "Score that detector, or leave it out of both files with --sut.",
        )
    if not detector.complete:
        raise CodegenieError(f"The {role}'s run of {detector.sut} is incomplete.", "Run it again.")
    return detector


def _check_profile(before: Scored, after: Scored, profile: str, tolerance: float) -> ProfileCheck:
    # The baseline's pairs decide, so that a candidate gains nothing by dropping or relabelling hard ones.
    gating = [outcome for outcome in before.outcomes if is_gating(outcome) and outcome.provenance == profile]
    if not gating:
        return ProfileCheck(sut=after.sut, profile=profile, status="ungated", pairs=0)
    baseline = figures(gating)
    candidate = figures(_same_pairs(gating, after))
    rate_drop = baseline.pair_correct.value - candidate.pair_correct.value
    youden_drop = baseline.youden.value - candidate.youden.value
    drop = round(max(rate_drop, youden_drop), 12)  # unrounded, 0.8 - 0.7 is a hair above 0.1
    status: Status = "held"
    if len(gating) < MIN_PAIRS:
        status = "ungated"
    elif drop > tolerance:
        status = "regressed"
    return ProfileCheck(
        sut=after.sut,
        profile=profile,
        status=status,
        pairs=len(gating),
        baseline=baseline,
        candidate=candidate,
    )


def _same_pairs(gating: list[PairOutcome], candidate: Scored) -> list[PairOutcome]:
    """Return the candidate's outcomes for the baseline's gating pairs. It must have each one, unchanged."""
    offered = {(outcome.pair, outcome.digest): outcome for outcome in candidate.outcomes}
    lost = [outcome.pair for outcome in gating if (outcome.pair, outcome.digest) not in offered]
    if lost:
        raise CodegenieError(
            f"The candidate lacks or changes {len(lost)} of the baseline's gating pairs, first {lost[0]}.",
            _REMAKE,
        )
    return [offered[outcome.pair, outcome.digest] for outcome in gating]
