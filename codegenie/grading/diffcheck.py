"""The `diff` check: judged from the two trees, on the host."""

from collections.abc import Iterator, Sequence

from codegenie.core.case import DiffCheck
from codegenie.core.tree import Entry, printable
from codegenie.grading.diff import changed_lines, comparable
from codegenie.grading.results import CheckResult
from codegenie.grading.workspace import Change, matcher


def judge_diff(check: DiffCheck, changes: Sequence[Change]) -> CheckResult:
    """Look at every changed line, not just those in the capped diff."""
    reason = next(_faults(check, changes), None)
    return CheckResult(reason is None, reason)


def _faults(check: DiffCheck, changes: Sequence[Change]) -> Iterator[str]:
    frozen = matcher(check.unchanged_paths)
    missing = list(check.contains)
    compared = comparable(changes) if missing or check.excludes else set()
    for change in changes:
        if frozen(change.path):
            yield f"{printable(change.path)} must stay unchanged, but was {change.status}"
        if not (missing or check.excludes):
            continue
        if change.path in compared:
            lines = b"\n".join(changed_lines(change))
            missing = [needle for needle in missing if needle.encode() not in lines]
            found = [needle for needle in check.excludes if needle.encode() in lines]
        else:  # padding a file must not hide anything, so all of it counts as changed
            found = [
                needle
                for needle in check.excludes
                if any(_holds(side, needle.encode()) for side in change.sides)
            ]
        for needle in found:
            yield f"a changed line of {printable(change.path)} holds {needle!r}"
    for needle in missing:
        yield f"no added or removed line holds {needle!r}"


def _holds(entry: Entry, needle: bytes) -> bool:
    window = b""
    return any(needle in (window := window[-len(needle) :] + chunk) for chunk in entry.chunks())
