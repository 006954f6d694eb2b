"""What an import is made from: a benchmark's tasks, and the bench that can grade them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from codegenie.benches.bench import BenchReading
from codegenie.benches.drafts import BenchDraft, CaseDraft
from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.runner import Runner
    from codegenie.runner.trials import Trials

_MAX_NAMES_LISTED = 10


class Skip(CodegenieError):
    """One task cannot become a case. The others go on."""


class Halt(CodegenieError):
    """Something other than the task failed, and the next one would fare no better."""


@dataclass(frozen=True)
class Candidate:
    """One row or task. `draft` is called only when its turn comes, and may raise any CodegenieError."""

    name: str  # its id, or where it stands if it has none
    draft: Callable[[], CaseDraft]

    @classmethod
    def refused(cls, name: str, reason: str) -> "Candidate":
        """Return a candidate of which it is already known that it is skipped."""

        def refuse() -> CaseDraft:
            raise Skip(reason)

        return cls(name, refuse)


@dataclass(frozen=True)
class Workshop:
    """What a draft needs to try its case in containers."""

    runner: "Runner"
    trials: "Trials"
    reading: BenchReading


@dataclass(frozen=True)
class TriedCandidate:
    """A candidate whose draft follows from trials. It is not made again while `made_from` is the same."""

    name: str  # its case's id
    made_from: str  # a digest of what it is made from
    draft: Callable[[Workshop], CaseDraft]


@dataclass(frozen=True)
class Source:
    """The selected tasks of one file or folder. `origin` and `licence` are for the bench's README."""

    origin: str
    licence: str
    bench: BenchDraft
    candidates: Sequence[Candidate | TriedCandidate]


def selected(names: Sequence[str], globs: Sequence[str]) -> set[str]:
    """Return the names that match any of `--cases`, or all of them. Each glob must match one."""
    patterns = [part.strip() for part in ",".join(globs).split(",") if part.strip()]
    chosen = set()
    for pattern in patterns or ["*"]:
        matches = [name for name in names if fnmatchcase(name, pattern)]
        if not matches:
            listing = ", ".join(name[:128] for name in list(dict.fromkeys(names))[:_MAX_NAMES_LISTED])
            raise CodegenieError(f"Nothing to import matches {pattern!r}.", f"The first ids are: {listing}.")
        chosen.update(matches)
    return chosen
