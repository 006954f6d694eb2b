"""What the rules find, and how that becomes a few short concerns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from codegenie.core.merge import Concern, ConcernCode
from codegenie.core.score import DETAIL_LIMIT, shorten

_MAX_NAME_LENGTH = 100
_ROOM_FOR_THE_COUNT = len(" and 1,000,000 more")


@dataclass(frozen=True)
class Objection:
    """One thing that stands in the way of a merge. `subject` names a file, a test, or a word in a file."""

    code: ConcernCode
    problem: str
    subject: str


def as_concerns(objections: Iterable[Objection]) -> tuple[Concern, ...]:
    """Make one concern for each problem, which names as many of its subjects as fit in a detail."""
    subjects: dict[tuple[ConcernCode, str], set[str]] = {}
    for objection in objections:
        subjects.setdefault((objection.code, objection.problem), set()).add(objection.subject)
    concerns = []
    for (code, problem), names in sorted(subjects.items()):
        concerns.append(Concern(code=code, detail=_detail(problem, sorted(names))))
    return tuple(sorted(concerns, key=lambda concern: get_args(ConcernCode).index(concern.code)))


def _detail(problem: str, names: list[str]) -> str:
    detail = f"{problem}: {_end_of(names[0])}"
    for shown, name in enumerate(names[1:], start=1):
        longer = f"{detail}, {_end_of(name)}"
        if len(longer) > DETAIL_LIMIT - _ROOM_FOR_THE_COUNT:
            return shorten(f"{detail} and {len(names) - shown:,} more")
        detail = longer
    return shorten(detail)


def _end_of(name: str) -> str:
    """Cut a long name at its start, since its end says most."""
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    return "…" + name[-_MAX_NAME_LENGTH:]
