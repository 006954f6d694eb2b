"""A case's workspace as the reference fix leaves it."""

from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.tree import Tree
from codegenie.grading import workspace


def fixed(case: Case) -> Tree:
    """Return a case's workspace with the reference fix."""
    fix = workspace.as_written_now(reference_fix(case).delta)
    return workspace.apply(case.input, fix, case.spec.keep)
