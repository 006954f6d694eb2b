"""One page on which a person reads each case's instruction beside its hidden tests and its fix."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from codegenie.benches.cases import Case
from codegenie.benches.fairness.edits import is_prose
from codegenie.benches.fairness.screen import Doubt, doubts_about
from codegenie.benches.suts import reference_fix
from codegenie.benches.upstream import with_upstream_files
from codegenie.core.environment import HIDDEN_PATCH, SOLUTION_PATCH
from codegenie.core.tree import overlay
from codegenie.grading import workspace
from codegenie.grading.diff import unified_diff
from codegenie.grading.workspace import Change
from codegenie.report.details import clipped
from codegenie.report.html import render_page

_MAX_PAGE_CHARACTERS = 16 * 2**20
_MAX_DIFF_CHARACTERS = 30_000


@dataclass(frozen=True)
class _Reviewed:
    case: Case
    doubts: list[Doubt]
    tests: str
    fix: str


def render_review(task_class: str, cases: Sequence[Case]) -> str:
    """Return the page. The doubtful cases come first."""
    limit = min(_MAX_DIFF_CHARACTERS, _MAX_PAGE_CHARACTERS // (2 * len(cases)))
    reviewed = sorted((_reviewed(case, limit) for case in cases), key=lambda each: not each.doubts)
    return render_page("review.html", task_class=task_class, reviewed=reviewed)


def _reviewed(case: Case, limit: int) -> _Reviewed:
    case = with_upstream_files(case)
    with_tests = overlay(case.input, case.with_parts_in(case.input).hidden or case.hidden_elsewhere)
    fix = workspace.changes(case.input, workspace.apply(case.input, reference_fix(case).delta))
    code_first = sorted(fix, key=lambda change: is_prose(change.path))
    return _Reviewed(
        case=case,
        doubts=doubts_about(case),
        tests=_patch_in(case, HIDDEN_PATCH, limit)
        or _diff_text(workspace.changes(case.input, with_tests), limit),
        fix=_patch_in(case, SOLUTION_PATCH, limit) or _diff_text(code_first, limit),
    )


def _patch_in(case: Case, name: str, limit: int) -> str:
    if name not in case.expected:
        return ""
    return clipped(case.expected[name].read().decode(errors="replace"), limit)


def _diff_text(changes: Sequence[Change], limit: int) -> str:
    diff = b"".join(unified_diff(changes, threading.Event()))
    return clipped(diff.decode(errors="replace"), limit)
