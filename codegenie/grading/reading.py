"""Fetching what a check's command reported, and handing it to the reader of the check's runner."""

from codegenie.core.case import RunCheck
from codegenie.core.tree import printable
from codegenie.grading.outcomes import Outcomes, UnreadableReport
from codegenie.grading.readers.junit import JUnitReader, NoReport
from codegenie.sandbox.box import Box, CommandResult
from codegenie.sandbox.returned import TooLarge

MAX_XML_FILES = 20_000
MAX_XML_BYTES = 256 * 2**20  # of all XML files, which must be fetched to see whether they are reports

_USUAL_REPORT = "junit.xml"


def read_outcomes(box: Box, check: RunCheck, ran: CommandResult) -> Outcomes:
    """Read the results of the command that has just run in the box, whatever `expect` and `ignore` say."""
    return _read_xml_files(box, check)


def _read_xml_files(box: Box, check: RunCheck) -> Outcomes:
    paths = sorted(path for path in box.paths(box.places.out) if path.lower().endswith(".xml"))
    if len(paths) > MAX_XML_FILES:
        return Outcomes(problem=f"$OUT_DIR holds more than {MAX_XML_FILES:,} XML files")
    reader = JUnitReader(box.places.repo, by_pytest=check.runner == "pytest")
    room = MAX_XML_BYTES
    for path in paths:
        try:
            content = box.read(f"{box.places.out}/{path}", room)
            if content is not None:
                room -= len(content)
                reader.read(content)
        except TooLarge:
            return Outcomes(problem=f"$OUT_DIR holds more than {MAX_XML_BYTES // 2**20} MiB of XML")
        except UnreadableReport as cause:
            if path == _USUAL_REPORT or not isinstance(cause, NoReport):
                return Outcomes(problem=f"$OUT_DIR/{printable(path)} is unreadable: {cause}")
    if not reader.report_count:
        return Outcomes(problem="no report was written to $OUT_DIR/junit.xml")
    return Outcomes.of(reader.tests())
