"""What grading takes and gives. Apart from the grading itself, so that a cached run need not import it."""

from dataclasses import dataclass

from codegenie.benches.bench import BenchRubric
from codegenie.benches.cases import Case
from codegenie.core.case import Limits
from codegenie.core.model import Model
from codegenie.core.score import BenchScore


@dataclass(frozen=True)
class GradeJob:
    """How to grade any answer to one case."""

    case: Case
    rubric: BenchRubric
    limits: Limits  # of the checks container
    rubric_limits: Limits


class Grade(Model):
    """A score, why it is not a pass, and whether grading again should give the same."""

    score: BenchScore
    reason: str | None
    repeatable: bool
