"""Shortcuts from a runner's output to its outcomes, and from those to a check's reason."""

from pathlib import Path

from codegenie.core.case import TestsCheck
from codegenie.grading.expectations import Expectations
from codegenie.grading.outcomes import Outcomes
from codegenie.grading.readers.junit import JUnitReader

OUTPUTS = Path(__file__).parent / "outputs"


def junit(*files, **options):
    reader = JUnitReader("/repo", **options)
    for content in files:
        reader.read(content.encode() if isinstance(content, str) else content)
    return Outcomes.of(reader.tests())


def expectations(outcomes, expect=(), **keys):
    check = TestsCheck(name="c", kind="tests", command="true", expect=expect, **keys)
    return Expectations(check, outcomes.reported)


def shortfall(outcomes, expect=(), **keys):
    return expectations(outcomes, expect, **keys).shortfall()
