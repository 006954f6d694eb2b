"""The rubric of a pair bench. A vulnerable side passes when detected, a fixed side when leak-free."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .labels import SideLabels
from .sarif import MAX_BYTES, MalformedSarif, Place, Scan, ScanFinding, read_sarif

BREAKDOWN_KEYS = ("rows_matched", "leaks", "parse_failed_files", "unadjudicated_proposals")
FAILURE_MODES = {
    "pair.missed": ("info", "Too few of the expected rows were matched on the vulnerable side."),
    "pair.leak": ("info", "The detector flagged the fixed side."),
    "pair.parse_failed": ("warn", "A file could not be parsed, so silence about it proves nothing."),
    "pair.language_unsupported": ("warn", "The detector, or codegenie, does not read this language."),
    "pair.unresolved_function": ("warn", "A labelled function is not defined on this side."),
    "detector.malformed_sarif": ("block", "findings.sarif is missing, or is not SARIF 2.1.0."),
    "detector.failed": ("block", "The detector's SARIF says that its scan failed."),
}


def score(case: Any, harness_output: Mapping[str, Any]) -> dict[str, Any]:
    """Score one side from the `findings.sarif` that the detector left in $OUT_DIR."""
    labels = SideLabels.model_validate_json(Path(case.expected_path, "labels.json").read_bytes())
    # The files come from the case's input, since the detector may have rewritten its workspace.
    files = _read_files(Path(case.input_path))
    log = Path(harness_output["sut"]["out_path"], "findings.sarif")
    if log.is_symlink() or not log.is_file():
        return _no_scan("detector.malformed_sarif", "no $OUT_DIR/findings.sarif was written")
    with log.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    try:
        scan = read_sarif(content, files)
    except MalformedSarif as error:
        return _no_scan("detector.malformed_sarif", str(error))
    return judge(labels, scan, files)


def judge(labels: SideLabels, scan: Scan, files: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the fields of a BenchScore for one side."""
    if scan.failed:
        return _no_scan("detector.failed", "the log reports an error or an unsuccessful run")
    unparsed = sorted(scan.parse_failed.union(labels.parse_failed))
    problems = _gaps(labels, scan, unparsed)
    breakdown = {
        "parse_failed_files": len(unparsed),
        "unadjudicated_proposals": sum(finding.proposal for finding in scan.findings),
    }
    if labels.side == "fixed":
        leaks = [finding for finding in scan.findings if _is_leak(labels, finding, files)]
        breakdown["leaks"] = len(leaks)
        if leaks:
            problems["pair.leak"] = f"{len(leaks)} flagged, first {_describe(labels, leaks[0])}"
        passed = not problems
    else:
        matched = _count_matched_rows(labels, scan, files)
        breakdown["rows_matched"] = matched
        passed = matched / len(labels.targets) >= labels.min_recall
        if not passed:
            problems["pair.missed"] = f"{matched} of {len(labels.targets)} rows matched"
    return _bench_score(breakdown, problems, passed=passed)


def _read_files(root: Path) -> dict[str, bytes]:
    files = {}
    for path in root.rglob("*"):
        if path.is_file():
            files[path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def _gaps(labels: SideLabels, scan: Scan, unparsed: list[str]) -> dict[str, str]:
    """Return the reasons why silence on this side is no evidence, as details by failure mode."""
    gaps = {}
    if unparsed:
        gaps["pair.parse_failed"] = ", ".join(unparsed)
    unresolved = [str(target.function) for target in labels.targets if target.unresolved]
    if unresolved:
        gaps["pair.unresolved_function"] = ", ".join(unresolved)
    if scan.language_unsupported:
        gaps["pair.language_unsupported"] = "by the detector"
    elif labels.language_unsupported:
        gaps["pair.language_unsupported"] = "by codegenie"
    return gaps


def _count_matched_rows(labels: SideLabels, scan: Scan, files: Mapping[str, bytes]) -> int:
    matched = 0
    for target in labels.targets:
        if any(target.matches(finding, files) for finding in scan.findings):
            matched += 1
    return matched


def _is_leak(labels: SideLabels, finding: ScanFinding, files: Mapping[str, bytes]) -> bool:
    for target in labels.targets:
        if labels.policy == "silent" and target.places_inside(finding):
            return True
        if target.matches(finding, files):
            return True
    return False


def _describe(labels: SideLabels, finding: ScanFinding) -> str:
    rule = max(finding.rule_ids, default="a finding")
    place = _most_telling_place(labels, finding)
    if not place.lines:
        return f"{rule} at {place.path}"
    return f"{rule} at {place.path}:{place.lines[0]}"


def _most_telling_place(labels: SideLabels, finding: ScanFinding) -> Place:
    """Return a place of the finding in a labelled function if there is one, and otherwise its first."""
    for target in labels.targets:
        inside = target.places_inside(finding)
        if inside:
            return inside[0]
    return finding.places[0]


def _no_scan(code: str, detail: str) -> dict[str, Any]:
    """Fail a side that has no scan to judge. The host tells such a side by its empty breakdown."""
    return _bench_score({}, {code: detail}, passed=False)


def _bench_score(breakdown: dict[str, int], problems: dict[str, str], *, passed: bool) -> dict[str, Any]:
    failure_modes = []
    for code, detail in problems.items():
        severity, _ = FAILURE_MODES[code]
        # A rule id may hold a lone surrogate, which no JSON writer accepts.
        escaped = ascii(detail)[1:-1]
        failure_modes.append({"code": code, "severity": severity, "detail": escaped[:200]})
    return {"passed": passed, "score": float(passed), "breakdown": breakdown, "failure_modes": failure_modes}
