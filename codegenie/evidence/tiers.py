"""trust-tiers.yaml: what each tier asks, and which tier each task class holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from codegenie.benches.validation import did_you_mean, read_yaml, validate
from codegenie.core.errors import TierConfigInvalid
from codegenie.core.model import AnyCase, Fraction, Model
from codegenie.core.record import Isolation

DEFAULT_FILE = Path("trust-tiers.yaml")
DEFAULT_THRESHOLDS = {"bronze": 0.70, "silver": 0.80, "gold": 0.90}
MAX_TIERS = 20

_MayBeEmpty = BeforeValidator(lambda value: {} if value in (None, "", "~", "null", "Null", "NULL") else value)


class _File(Model):
    schema_version: int
    thresholds: Annotated[dict[str, Fraction], Field(max_length=MAX_TIERS), _MayBeEmpty] = Field(
        default_factory=dict
    )
    current_tiers: Annotated[dict[str, Annotated[str, AnyCase]], _MayBeEmpty] = Field(default_factory=dict)
    isolation_class: Annotated[Isolation, AnyCase] = "container"


@dataclass(frozen=True)
class Tiers:
    """A team's policy. `thresholds` runs from the lowest tier to the highest."""

    thresholds: Mapping[str, float] = field(default_factory=DEFAULT_THRESHOLDS.copy)
    current: Mapping[str, str] = field(default_factory=dict)
    isolation_class: Isolation = "container"

    def next_for(self, task_class: str, registered: Collection[str]) -> str:
        """The next tier up that the bench registers; at the top, the one that it holds."""
        ladder, held = list(self.thresholds), self.current.get(task_class)
        above = ladder[ladder.index(held) + 1 :] if held else ladder
        return next((tier for tier in above if tier in registered), held or ladder[0])


def load_tiers(path: Path | None = None) -> Tiers:
    """The tiers in `path`; with none, those of ./trust-tiers.yaml, else the defaults."""
    if path is None and not (DEFAULT_FILE.exists() or DEFAULT_FILE.is_symlink()):
        return Tiers()
    path = path or DEFAULT_FILE
    given = validate(_File, read_yaml(path, TierConfigInvalid) or {}, path, TierConfigInvalid)
    if given.schema_version != 1:
        raise TierConfigInvalid(
            f"{path} has schema_version {given.schema_version}.", "Write 1, or upgrade codegenie."
        )
    thresholds = _ladder(_by_lower_case(given.thresholds, path), path)
    for task_class, tier in given.current_tiers.items():
        if tier not in thresholds:
            raise TierConfigInvalid(
                f"{path}: current_tiers gives {task_class!r} the unknown tier {tier!r}"
                f"{did_you_mean(tier, list(thresholds))}.",
                f"Choose one of {', '.join(thresholds)}, or remove the line.",
            )
    return Tiers(thresholds, given.current_tiers, given.isolation_class)


def _by_lower_case(thresholds: Mapping[str, float], path: Path) -> dict[str, float]:
    lowered: dict[str, float] = {}
    for name, threshold in thresholds.items():
        tier = name.strip().lower()
        if tier in lowered:
            raise TierConfigInvalid(f"{path}: thresholds gives {tier!r} twice.", "Keep one.")
        if tier not in DEFAULT_THRESHOLDS and (hint := did_you_mean(tier, list(DEFAULT_THRESHOLDS))):
            raise TierConfigInvalid(
                f"{path}: thresholds has the unknown tier {name!r}{hint}.",
                "Correct it. A tier of your own needs a name unlike the usual three.",
            )
        lowered[tier] = threshold
    return lowered


def _ladder(given: Mapping[str, float], path: Path) -> dict[str, float]:
    """The usual three, then the file's own. One left out has its default, but no less than the one below."""
    ladder: dict[str, float] = {}
    for tier, default in {**DEFAULT_THRESHOLDS, **given}.items():
        ladder[tier] = given.get(tier, max([default, *ladder.values()]))
    for lower, higher in pairwise(tier for tier in ladder if tier in given):
        if given[higher] < given[lower]:
            raise TierConfigInvalid(
                f"{path}: the threshold of {higher} ({given[higher]:g}) is below that of {lower}"
                f" ({given[lower]:g}).",
                f"A higher tier cannot ask for less. The order is {', '.join(ladder)}.",
            )
    return ladder
