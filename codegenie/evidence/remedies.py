"""What the gate says when something is amiss: the problem in words, and what would mend it as a value.

The command line words the remedies, since only it knows the flags and the folders that a command needs.
"""

from dataclasses import dataclass
from enum import Enum, auto

from codegenie.core.record import BenchRunReport, Isolation


class Purpose(Enum):
    """What a rerun is meant to achieve."""

    REFRESH = auto()  # to answer today's tasks with today's SUT
    FINISH = auto()  # to complete an incomplete run
    COVER_EVERY_CASE = auto()
    EXECUTE_LIVE = auto()  # to execute the SUT, where a replay or the cache would stand in for it
    ISOLATE = auto()  # to use the isolation class that the gate asks for


@dataclass(frozen=True)
class FirstRun:
    """Run a SUT of which the chain has no record."""

    sut: str | None  # None means the bench's default SUT
    model: str | None = None


@dataclass(frozen=True)
class Rerun:
    """Run a record's SUT again as it ran then, on every case."""

    record: BenchRunReport
    purpose: Purpose
    isolation: Isolation | None = None  # None keeps the record's


@dataclass(frozen=True)
class TryAgain:
    """Execute a record's SUT afresh on some cases, and then make that record the latest again."""

    record: BenchRunReport
    case_ids: tuple[str, ...]


@dataclass(frozen=True)
class Waive:
    """Have a person judge whether an execution was the SUT's fault."""

    run: int
    case_id: str


@dataclass(frozen=True)
class JudgeMergeable:
    """Have the bench judge its answers for merging, and then regrade the record."""

    record: BenchRunReport


@dataclass(frozen=True)
class RaiseAssurance:
    """Keep the tests further from the answer."""


@dataclass(frozen=True)
class Regrade:
    """Grade a record's answers with today's checks and rubric."""

    record: BenchRunReport


@dataclass(frozen=True)
class RegradeInOrder:
    """Regrade several runs one after the other, each with the options of `like`."""

    sequences: tuple[int, ...]
    like: BenchRunReport


@dataclass(frozen=True)
class RemoveJudge:
    """Take the model out of the rubric, and then regrade the record."""

    record: BenchRunReport


@dataclass(frozen=True)
class ChooseRealSut:
    """Ask about a SUT that runs here, in place of the oracle or submitted patches."""


@dataclass(frozen=True)
class RegisterTier:
    """Give the tier a minimum of passed cases in the bench's registration."""


@dataclass(frozen=True)
class SetThreshold:
    """Give the tier a threshold."""


@dataclass(frozen=True)
class AddHeldOutCases:
    """Add held-out cases to the bench."""

    count: int


@dataclass(frozen=True)
class MakeReadable:
    """Mend whatever keeps a source from being read."""

    cause: str  # the reader's own account, which ends in its advice


Remedy = (
    FirstRun
    | Rerun
    | TryAgain
    | Waive
    | JudgeMergeable
    | RaiseAssurance
    | Regrade
    | RegradeInOrder
    | RemoveJudge
    | ChooseRealSut
    | RegisterTier
    | SetThreshold
    | AddHeldOutCases
    | MakeReadable
)


@dataclass(frozen=True)
class Reason:
    """One thing that the gate has to say: an unmet condition, advice to demote, or a note."""

    statement: str  # whole sentences
    remedy: Remedy | None = None
    because: tuple["Reason", ...] = ()  # the unmet conditions behind advice to demote
