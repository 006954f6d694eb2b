"""The `diff` check, which the host judges from the two trees."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from codegenie.core.case import DiffCheck
from codegenie.core.tree import Entry, printable
from codegenie.grading.diff import compare_lines
from codegenie.grading.values import CheckResult
from codegenie.grading.workspace import Change, matcher


@dataclass(frozen=True)
class _Sighting:
    """The needles that one changed file holds.

    If the file was too large to compare, all of it was searched. Padding a file then hides nothing from
    `excludes`, and proves nothing for `contains`.
    """

    needles: frozenset[str]
    in_changed_lines: bool


def judge_diffs(
    checks: Sequence[DiffCheck], changes: Sequence[Change], stop: threading.Event
) -> dict[str, CheckResult]:
    """Judge each check by every changed line, and not just by those in the capped diff."""
    needles = {needle for check in checks for needle in (*check.contains, *check.excludes)}
    sightings = _search(changes, needles, stop)
    results = {}
    for check in checks:
        first_fault = next(_faults(check, changes, sightings), None)
        results[check.name] = CheckResult(passed=first_fault is None, reason=first_fault)
    return results


def _search(
    changes: Sequence[Change], needles: Collection[str], stop: threading.Event
) -> dict[str, _Sighting]:
    """Return the sighting of each path that holds any needle."""
    if not needles:
        return {}
    sightings = {}
    for change, lines in compare_lines(changes, stop):
        if lines is None:
            found = {needle for needle in needles for side in change.sides if _holds(side, needle.encode())}
        else:
            changed_text = b"\n".join(lines.changed_lines())
            found = {needle for needle in needles if needle.encode() in changed_text}
        if found:
            sightings[change.path] = _Sighting(frozenset(found), in_changed_lines=lines is not None)
    return sightings


def _faults(check: DiffCheck, changes: Sequence[Change], sightings: Mapping[str, _Sighting]) -> Iterator[str]:
    must_stay_unchanged = matcher(check.unchanged_paths)
    in_changed_lines: set[str] = set()
    for change in changes:
        if must_stay_unchanged(change.path):
            yield f"{printable(change.path)} must stay unchanged, but was {change.status}"
        sighting = sightings.get(change.path)
        if sighting is None:
            continue
        if sighting.in_changed_lines:
            in_changed_lines |= sighting.needles
        for needle in check.excludes:
            if needle in sighting.needles:
                yield f"a changed line of {printable(change.path)} holds {needle!r}"
    for needle in check.contains:
        if needle not in in_changed_lines:
            yield f"no added or removed line holds {needle!r}"


def _holds(entry: Entry, needle: bytes) -> bool:
    window = b""
    for chunk in entry.chunks():
        window = window[-len(needle) :] + chunk  # a needle may lie across two chunks
        if needle in window:
            return True
    return False
