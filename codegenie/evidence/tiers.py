"""Reading trust-tiers.yaml, which says what each tier asks, and which tier each task class holds."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from codegenie.benches.validation import did_you_mean, read_yaml, validate
from codegenie.core.errors import TierConfigInvalid
from codegenie.core.model import AnyCase, Fraction, Model
from codegenie.core.record import Isolation
from codegenie.core.score import Assurance

DEFAULT_FILE = Path("trust-tiers.yaml")
DEFAULT_THRESHOLDS = {"bronze": 0.70, "silver": 0.80, "gold": 0.90}
MAX_TIERS = 20

_YAML_NULLS = (None, "", "~", "null", "Null", "NULL")


def _empty_if_null(value: object) -> object:
    """A key with nothing under it is an empty mapping. The YAML reader leaves every scalar a string."""
    if value in _YAML_NULLS:
        return {}
    return value


def _none_if_null(value: object) -> object:
    if value in _YAML_NULLS:
        return None
    return value


_MayBeEmpty = BeforeValidator(_empty_if_null)
_Thresholds = Annotated[dict[str, Fraction], Field(max_length=MAX_TIERS), _MayBeEmpty]
_CurrentTiers = Annotated[dict[str, Annotated[str, AnyCase]], _MayBeEmpty]


class _TiersFile(Model):
    schema_version: int
    thresholds: _Thresholds = Field(default_factory=dict)
    current_tiers: _CurrentTiers = Field(default_factory=dict)
    isolation_class: Annotated[Isolation, AnyCase] = "container"
    min_assurance: Annotated[Assurance | None, AnyCase, BeforeValidator(_none_if_null)] = None
    require_mergeable: bool = False


@dataclass(frozen=True)
class Tiers:
    """A team's policy. `thresholds` runs from the lowest tier to the highest."""

    thresholds: Mapping[str, float] = field(default_factory=DEFAULT_THRESHOLDS.copy)
    current: Mapping[str, str] = field(default_factory=dict)  # the tier that each task class holds
    isolation_class: Isolation = "container"
    min_assurance: Assurance | None = None
    require_mergeable: bool = False  # if so, an answer that is not mergeable scores 0

    def next_for(self, task_class: str, registered: Collection[str]) -> str:
        """The next tier up that the bench registers. With none above, the tier it holds, or the lowest."""
        ladder = list(self.thresholds)
        held = self.current.get(task_class)
        above = ladder
        if held:
            above = ladder[ladder.index(held) + 1 :]
        for tier in above:
            if tier in registered:
                return tier
        return held or ladder[0]


def load_tiers(path: Path | None = None) -> Tiers:
    """Read the tiers in `path`. With no path, read ./trust-tiers.yaml if it is there, or use the defaults."""
    if path is None:
        if not os.path.lexists(DEFAULT_FILE):  # A broken link must be an error, not a fall to the defaults.
            return Tiers()
        path = DEFAULT_FILE
    content = read_yaml(path, TierConfigInvalid) or {}
    given = validate(_TiersFile, content, path, TierConfigInvalid)
    if given.schema_version != 1:
        raise TierConfigInvalid(
            f"{path} has schema_version {given.schema_version}.", "Write 1, or upgrade codegenie."
        )
    given_thresholds = _by_lower_case(given.thresholds, path)
    thresholds = _with_defaults(given_thresholds)
    _require_rising(given_thresholds, list(thresholds), path)
    for task_class, tier in given.current_tiers.items():
        if tier not in thresholds:
            raise TierConfigInvalid(
                f"{path}: current_tiers gives {task_class!r} the unknown tier {tier!r}"
                f"{did_you_mean(tier, list(thresholds))}.",
                f"Choose one of {', '.join(thresholds)}, or remove the line.",
            )
    return Tiers(
        thresholds, given.current_tiers, given.isolation_class, given.min_assurance, given.require_mergeable
    )


def _by_lower_case(thresholds: Mapping[str, float], path: Path) -> dict[str, float]:
    lowered: dict[str, float] = {}
    for name, threshold in thresholds.items():
        tier = name.strip().lower()
        if tier in lowered:
            raise TierConfigInvalid(f"{path}: thresholds gives {tier!r} twice.", "Keep one.")
        hint = did_you_mean(tier, list(DEFAULT_THRESHOLDS))
        if hint and tier not in DEFAULT_THRESHOLDS:
            raise TierConfigInvalid(
                f"{path}: thresholds has the unknown tier {name!r}{hint}.",
                "Correct it. A tier of your own needs a name unlike the usual three.",
            )
        lowered[tier] = threshold
    return lowered


def _with_defaults(given: Mapping[str, float]) -> dict[str, float]:
    """The usual three tiers, then the file's own. A default is raised to the threshold below it."""
    thresholds: dict[str, float] = {}
    highest_so_far = 0.0
    for tier, threshold in {**DEFAULT_THRESHOLDS, **given}.items():
        if tier not in given:
            threshold = max(threshold, highest_so_far)
        thresholds[tier] = threshold
        highest_so_far = max(highest_so_far, threshold)
    return thresholds


def _require_rising(given: Mapping[str, float], ladder: Sequence[str], path: Path) -> None:
    given_tiers = [tier for tier in ladder if tier in given]
    for lower, higher in pairwise(given_tiers):
        if given[higher] < given[lower]:
            raise TierConfigInvalid(
                f"{path}: the threshold of {higher} ({given[higher]:g}) is below that of {lower}"
                f" ({given[lower]:g}).",
                f"A higher tier cannot ask for less. The order is {', '.join(ladder)}.",
            )
