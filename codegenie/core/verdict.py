"""The promotion gate's advice."""

from typing import Literal, NoReturn

from pydantic import Field

from codegenie.core.errors import PromotionMustBeHumanAuthorized
from codegenie.core.merge import ConcernCode, MergeCounts
from codegenie.core.model import Fraction
from codegenie.core.record import Group
from codegenie.core.score import Assurance
from codegenie.core.waiver import Waiver


class PromotionVerdict(MergeCounts):
    """Whether the evidence would carry a move to `target_tier`. A person decides.

    `reasons` holds every unmet condition, and last any advice to demote. `lower_bound_95` is the smaller
    of the two bounds. It and the counts cover every execution in the chain, not only the judged run's.
    """

    task_class: str
    current_tier: str | None
    target_tier: str
    evidence_sufficient: bool
    reasons: tuple[str, ...]
    lower_bound_95: Fraction
    threshold_at_target: Fraction | None
    requires_human_approval: Literal[True] = True
    supported_tier: str | None = None  # the highest that this evidence carries
    sut: str | None = None
    sut_version: str | None = None  # of a ready agent
    model: str | None = None  # the one that was chosen with --model
    sequence: int | None = None  # of the judged record
    chain_head: str | None = None  # of the whole chain, when it was judged
    group: str | None = None  # if only that group of cases was judged
    population: str | None = None  # a sentence that says which tasks the bound speaks for
    mean_score: Fraction = 0.0
    case_count: int = 0
    passed_count: int = 0
    execution_count: int = 0
    notes: tuple[str, ...] = ()  # worth knowing, but no condition
    waivers: tuple[Waiver, ...] = ()
    dropped_cases: tuple[str, ...] = ()  # those that left the bench after they fell short, and still count
    earlier_version_count: int = 0
    upstreams: tuple[str, ...] = ()
    concern_counts: dict[ConcernCode, int] = Field(default_factory=dict)  # how many cases have each
    assurance: Assurance | None = None  # the weakest of any case in the judged run
    by_group: dict[str, Group] = Field(default_factory=dict)
    lower_bound_by_group: dict[str, Fraction] = Field(default_factory=dict)

    def apply(self) -> NoReturn:
        """Always raises: a tier changes only when a person edits the tiers file."""
        raise PromotionMustBeHumanAuthorized(
            "A verdict is advice, and cannot be applied.",
            "If you agree with it, change current_tiers in trust-tiers.yaml in a reviewed commit.",
        )
