"""Fetching what a check's command reported, and handing it to the reader of the check's runner."""

import re
from collections.abc import Mapping
from dataclasses import replace

from codegenie.core.case import Command, RunCheck
from codegenie.core.tree import printable
from codegenie.grading.outcomes import Outcomes, UnreadableReport
from codegenie.grading.readers.junit import JUnitReader, NoReport
from codegenie.sandbox.box import KEPT_OUTPUT_BYTES, Box, CommandResult
from codegenie.sandbox.returned import TooLarge

MAX_XML_FILES = 20_000
MAX_XML_BYTES = 256 * 2**20  # of all XML files, which must be fetched to see whether they are reports

_USUAL_REPORT = "junit.xml"
_OMISSION = re.compile(rb"\n\[output truncated: \d+ bytes omitted\]\n")


def run_command(box: Box, check: RunCheck, command: Command, env: Mapping[str, str]) -> CommandResult:
    """Run a check's command, and keep as much of its output as the reader of its results needs."""
    return box.run(command, env, check.timeout_s)


def shown(ran: CommandResult) -> CommandResult:
    """Return a result with no more output than is kept of any other command."""
    return replace(ran, stdout=_ends_of(ran.stdout), stderr=_ends_of(ran.stderr))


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


def _ends_of(output: bytes) -> bytes:
    half = KEPT_OUTPUT_BYTES // 2
    middle = output[half:-half]
    if not middle or _OMISSION.fullmatch(middle):
        return output
    return output[:half] + b"\n[output truncated: %d bytes omitted]\n" % len(middle) + output[-half:]
