"""Read what a detector reported about one side."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from .references import cwes_of, file_of, rule_of
from .schema import Location, Log, Notification, Region, Result, Run

MAX_BYTES = 16 * 2**20
# Tools that report an unreadable file as a result or a warning (ruff, semgrep, pylint) use these ids.
_UNREAD = re.compile(r"invalid-syntax|(syntax|pars(e|ing)|lexical)[-_ ]?error|timeout|E999", re.IGNORECASE)


class MalformedSarif(ValueError):
    """The detector's output is not SARIF 2.1.0."""


@dataclass(frozen=True)
class Place:
    """Lines of a scanned file. A location with no region has none."""

    path: str
    lines: range


@dataclass(frozen=True)
class ScanFinding:
    """A result that claims a flaw. A `proposal` is one that the detector marked for review."""

    rule_ids: frozenset[str]
    cwes: frozenset[int]
    places: tuple[Place, ...]
    proposal: bool = False


@dataclass
class Scan:
    """All the runs of one log, and every sign that the detector did not read the whole side."""

    findings: list[ScanFinding] = field(default_factory=list)
    parse_failed: set[str] = field(default_factory=set)
    language_unsupported: bool = False
    failed: bool = False


def read_sarif(data: bytes, files: Mapping[str, bytes]) -> Scan:
    """Read a log about `files`. Raises MalformedSarif, whatever is wrong with it."""
    if len(data) > MAX_BYTES:
        raise MalformedSarif(f"larger than {MAX_BYTES // 2**20} MiB")
    scan = Scan()
    try:
        for run in Log.model_validate(json.loads(data)).runs:
            _read_invocations(run, files, scan)
            for result in run.results:
                _read_result(run, result, files, scan)
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedSarif(f"{'.'.join(map(str, first['loc'])) or 'log'}: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise MalformedSarif(str(error)) from error
    return scan


def _read_invocations(run: Run, files: Mapping[str, bytes], scan: Scan) -> None:
    for invocation in run.invocations:
        scan.failed |= not invocation.execution_successful
        for note in invocation.tool_execution_notifications + invocation.tool_configuration_notifications:
            _read_notification(run, note, files, scan)


def _read_notification(run: Run, note: Notification, files: Mapping[str, bytes], scan: Scan) -> None:
    topic = note.descriptor.id if note.descriptor else ""
    paths = {place.path for place in _places(run, note.locations, files)}
    if topic == "language_unsupported":
        scan.language_unsupported = True
    elif _UNREAD.fullmatch(topic) or (note.level == "error" and paths):
        scan.parse_failed |= paths or set(files)
    elif note.level == "error":
        scan.failed = True


def _read_result(run: Run, result: Result, files: Mapping[str, bytes], scan: Scan) -> None:
    rule = rule_of(run, result)
    places = tuple(_places(run, result.locations, files))
    statuses = {suppression.status for suppression in result.suppressions}
    stands = statuses != {"accepted"} and result.baseline_state != "absent"
    if _UNREAD.fullmatch(rule.id):
        scan.parse_failed |= {place.path for place in places} or set(files)
    elif stands and result.kind in ("fail", "review", "open"):
        # A hierarchical id such as "CA5350/md5" also answers to its rule's.
        ids = {rule.id, result.rule_id, result.rule_id.rpartition("/")[0]} - {""}
        proposal = result.kind != "fail" or "underReview" in statuses
        scan.findings.append(ScanFinding(frozenset(ids), cwes_of(run, result, rule), places, proposal))


def _places(run: Run, locations: list[Location], files: Mapping[str, bytes]) -> Iterator[Place]:
    for physical in (location.physical_location for location in locations):
        if (
            physical
            and physical.artifact_location
            and (path := file_of(run, physical.artifact_location, files))
        ):
            yield Place(path, _lines(physical.region or Region(), files[path]))


def _lines(region: Region, source: bytes) -> range:
    if region.start_line:
        return range(region.start_line, max(region.start_line, region.end_line or 0) + 1)
    if region.char_offset >= 0:
        line = source.decode(errors="replace")[: region.char_offset].count("\n") + 1
    elif region.byte_offset >= 0:
        line = source[: region.byte_offset].count(b"\n") + 1
    else:
        return range(0)
    return range(line, line + 1)
