"""How a bench's newest run falls short of today's files, as the linter reports it. This does no I/O."""

from dataclasses import dataclass
from typing import Literal

from codegenie.core.record import BenchRunReport
from codegenie.evidence.lists import some_cases
from codegenie.evidence.remedies import MakeReadable, Purpose, Regrade, Remedy, Rerun
from codegenie.evidence.sources import Unreachable
from codegenie.evidence.staleness import Staleness


@dataclass(frozen=True)
class Lapse:
    """One way in which a record is not current, whole evidence."""

    rule: Literal["stale", "unreadable", "not-covered", "incomplete"]
    severity: Literal["error", "warning"]
    problem: str
    remedy: Remedy


def lapses(record: BenchRunReport, staleness: Staleness) -> list[Lapse]:
    """Every lapse of a record. A source that only a missing engine hides is a warning, not an error."""
    run = f"Run {record.sequence} ({record.sut.label})"
    found = []
    if staleness.changed:
        problem = f"{run} is stale: {staleness.what_changed()}."
        found.append(Lapse("stale", "error", problem, cheapest_refresh(record, staleness)))
    for cause, sources in staleness.what_is_unreadable().items():
        problem = f"{run} may be stale. Unreadable: {sources}."
        if isinstance(cause, Unreachable):
            found.append(Lapse("unreadable", "warning", problem, MakeReadable(cause)))
        else:
            found.append(Lapse("unreadable", "error", problem, MakeReadable(cause)))
    if staleness.not_covered:
        problem = f"{run} leaves {some_cases(staleness.not_covered)} not covered."
        found.append(Lapse("not-covered", "warning", problem, Rerun(record, Purpose.COVER_EVERY_CASE)))
    if not record.complete:
        problem = f"{run} is incomplete: {record.incomplete_reason}"
        found.append(Lapse("incomplete", "warning", problem, Rerun(record, Purpose.FINISH)))
    return found


def cheapest_refresh(record: BenchRunReport, staleness: Staleness) -> Rerun | Regrade:
    """The cheapest way from a stale record to current evidence. An incomplete run needs a rerun."""
    if record.complete and not staleness.needs_rerun:
        return Regrade(record)
    return Rerun(record, Purpose.REFRESH)
