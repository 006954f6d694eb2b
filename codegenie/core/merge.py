"""What stands between an answer and a merge. docs/mergeable.md says when each concern is raised."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from codegenie.core.model import Model
from codegenie.core.score import DETAIL_LIMIT

ConcernCode = Literal[
    "suite_broken", "tests_removed", "tests_weakened", "stray_files", "out_of_scope", "names_the_harness"
]


class Concern(Model):
    """One reason why an answer could not be merged as it stands."""

    code: ConcernCode
    detail: str = Field(max_length=DETAIL_LIMIT)


class MergeCounts(Model):
    """How many of some cases were judged for merging, and how that went."""

    merge_judged_count: int = 0
    mergeable_count: int = 0
    passed_and_mergeable_count: int = 0


def all_mergeable(judgements: Iterable[bool | None]) -> bool | None:
    """Sum up several answers to one case. One that is not mergeable decides; else each must be judged."""
    distinct = set(judgements)
    if False in distinct:
        return False
    if distinct == {True}:
        return True
    return None
