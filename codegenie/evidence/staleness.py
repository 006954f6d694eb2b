"""Is a record still about today's files? Pure: `runner/current.py` reads them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from codegenie.core.record import BenchRunReport
from codegenie.evidence.commands import Commands
from codegenie.evidence.lists import listed, some_cases

_FILES = {"sut": "the SUT's file", "rubric": "the rubric's file"}
_LABELS = {
    "rubric/rubric.py": "the rubric (rubric.py)",
    "rubric_image": "the rubric's image",
    "rubric_gateway": "the rubric's [gateway]",
    "taxonomy": "the taxonomy (failure_modes.yaml)",
    "grader": "codegenie's grading code",
    "sut_image": "the SUT's image",
    "checks_image": "the checks' image",
    "expected": "the expected/ files",
    "prepared_answer": "the prepared answer",
}


class Unreadable(str):
    """Stands in for a digest that could not be computed. Its text says why."""


class Unreachable(Unreadable):
    """An image's, when no engine answers: nothing is known to be wrong with the files."""


@dataclass(frozen=True)
class Current:
    """Today's digests, named as in a record. `cases` holds every case that the bench has now."""

    sources: Mapping[str, str]
    cases: Mapping[str, Mapping[str, str]]
    answer_sources: Collection[str]  # those of a case that a regrade cannot bring up to date
    signed: bool = True


@dataclass(frozen=True)
class Difference:
    """One source that is not as recorded, with the cases in which it is not (none: the whole run)."""

    source: str
    state: Literal["changed", "added", "removed", "unreadable"]
    cases: tuple[str, ...] = ()
    needs_rerun: bool = False
    why: Unreadable | None = None

    @property
    def label(self) -> str:
        """The source, in a user's words."""
        group, _, file = self.source.partition("/")
        plain = f"{_FILES[group]} {file}" if group in _FILES and file else f"the {self.source}"
        return _LABELS.get(self.source, plain) + (f" of {some_cases(self.cases)}" if self.cases else "")

    def __str__(self) -> str:
        return f"{self.label} {self.state if self.state == 'changed' else f'was {self.state}'}"


@dataclass(frozen=True)
class Staleness:
    """How a record stands to today's files."""

    changed: tuple[Difference, ...]
    unreadable: tuple[Difference, ...]
    not_covered: tuple[str, ...]

    @property
    def state(self) -> Literal["stale", "unreadable", "fresh"]:
        """Fresh only if every source was read, and none differs."""
        return "stale" if self.changed else "unreadable" if self.unreadable else "fresh"

    def what_changed(self) -> str:
        """The changes as one clause, those that need a rerun first."""
        ordered = sorted(self.changed, key=lambda difference: not difference.needs_rerun)
        return listed([str(difference) for difference in ordered], "; ", most=10)

    def what_is_unreadable(self) -> dict[Unreadable, str]:
        """For each cause, the sources that it hides."""
        hidden: dict[Unreadable, list[str]] = {}
        for difference in self.unreadable:
            hidden.setdefault(difference.why or Unreadable(), []).append(difference.label)
        return {why: listed(labels, "; ") for why, labels in hidden.items()}

    def remedy(self, record: BenchRunReport, commands: Commands) -> str:
        """The cheapest way to current evidence."""
        if record.complete and not any(difference.needs_rerun for difference in self.changed):
            return f"Regrade the stored answers, which does not run the SUT: `{commands.regrade(record)}`"
        return f"Rerun the SUT; answers that still hold come from the cache: `{commands.rerun(record)}`"


def compare(record: BenchRunReport, current: Current) -> Staleness:
    """Compare source by source. A case that has since been removed does not matter."""
    found = [
        Difference(name, state, (), not _grades(name), why)
        for name, state, why in _differences(record.sources, current.sources)
    ]
    in_cases: dict[_Row, list[str]] = {}
    for case in record.per_case:
        for row in _differences(case.sources, current.cases.get(case.case_id, case.sources)):
            in_cases.setdefault(row, []).append(case.case_id)
    found += [
        Difference(name, state, tuple(cases), name in current.answer_sources, why)
        for (name, state, why), cases in in_cases.items()
    ]
    return Staleness(
        tuple(difference for difference in found if difference.state != "unreadable"),
        tuple(difference for difference in found if difference.state == "unreadable"),
        tuple(sorted(current.cases.keys() - {case.case_id for case in record.per_case})),
    )


_Row = tuple[str, Literal["changed", "added", "removed", "unreadable"], Unreadable | None]


def _differences(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[_Row]:
    for name in sorted(then.keys() | now.keys()):
        digest = now.get(name)
        if isinstance(digest, Unreadable):
            yield name, "unreadable", digest
        elif digest is None and name.partition("/")[0] not in _FILES:
            yield name, "unreadable", Unreadable("codegenie cannot tell where to read it today.")
        elif digest != then.get(name):
            yield name, "removed" if digest is None else "changed" if name in then else "added", None


def _grades(name: str) -> bool:
    """Whether a run's source is known to touch the grading alone. For any other, a rerun is safe."""
    return name.startswith("rubric") or name in ("taxonomy", "grader")
