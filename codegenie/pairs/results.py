"""What `codegenie pairs --json` prints, and `pairs gate` reads."""

from typing import Literal

from pydantic import Field

from codegenie.core.model import Fraction, Model
from codegenie.pairs.models import Profile, Split, Tier
from codegenie.pairs.rubric.labels import Policy
from codegenie.pairs.vocabulary import VERSION


class Losses(Model):
    """What stood between the corpus and a clean measurement."""

    parse_failed_files: int = 0
    language_unsupported: int = 0
    unadjudicated_proposals: int = 0
    weak_labels: int = 0
    unresolved_function_labels: int = 0
    known_limit: int = 0
    failed_sides: int = 0


class PairOutcome(Model):
    """One detector on both sides of one pair."""

    pair: str
    digest: str
    provenance: Profile
    split: Split
    review_tier: Tier
    vendored: bool
    language: str
    mechanisms: tuple[str, ...]
    detected: bool
    leak_free: bool
    reasons: tuple[str, ...] = ()
    losses: Losses

    @property
    def correct(self) -> bool:
        """Flagged while vulnerable, and left alone once fixed."""
        return self.detected and self.leak_free


class Estimate(Model):
    """A figure with its two-sided 95% interval."""

    value: float
    interval_95: tuple[float, float]


class Rate(Estimate):
    """A share of the pairs."""

    count: int


class Figures(Model):
    """The scores over some pairs."""

    pairs: int
    detected: Rate
    leak_free: Rate
    pair_correct: Rate
    youden: Estimate


class Scores(Figures):
    """The full figures, and beside them those without known-limit pairs, if any pair is left."""

    achievable: Figures | None


class Scored(Model):
    """A detector that ran. `sequence` and `chain_head` name the record of its run."""

    status: Literal["scored"] = "scored"
    sut: str
    run_id: str
    sequence: int | None
    chain_head: str | None
    complete: bool
    isolation_class: str
    cost_usd: float
    overall: Scores
    losses: Losses
    per_profile: dict[str, Scores]
    per_mechanism: dict[str, Scores]
    per_tier: dict[str, Scores]
    per_language: dict[str, Scores]
    outcomes: tuple[PairOutcome, ...]


class Skipped(Model):
    """A detector that could not run, and so has no figures."""

    status: Literal["skipped"] = "skipped"
    sut: str
    reason: str


class LeftOut(Model):
    """A selected pointer pair that no detector saw."""

    pair: str
    code: Literal["pointer_pair_skipped", "pointer_pair_fetch_failed"]
    detail: str


class Rules(Model):
    """When a side counts as detected, or as leaking."""

    min_recall: Fraction = 1.0
    policy: Policy = "silent"


class Results(Model):
    """Detectors side by side on one selection of pairs."""

    kind: Literal["pairs"] = "pairs"
    vocabulary: int = VERSION
    rules: Rules
    detectors: tuple[Scored | Skipped, ...] = Field(min_length=1)
    left_out: tuple[LeftOut, ...] = ()
