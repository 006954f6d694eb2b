"""The rubric of a pair bench. A vulnerable side passes when detected, a fixed side when leak-free."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .labels import SideLabels
from .sarif import MAX_BYTES, MalformedSarif, Scan, ScanFinding, read_sarif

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
    # From the input, not the final workspace: the detector may have rewritten that.
    root = Path(case.input_path)
    files = {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}
    log = Path(harness_output["sut"]["out_path"], "findings.sarif")
    if log.is_symlink() or not log.is_file():
        return _result(False, {}, {"detector.malformed_sarif": "no $OUT_DIR/findings.sarif was written"})
    try:
        with log.open("rb") as stream:
            return judge(labels, read_sarif(stream.read(MAX_BYTES + 1), files), files)
    except MalformedSarif as error:
        return _result(False, {}, {"detector.malformed_sarif": str(error)})


def judge(labels: SideLabels, scan: Scan, files: Mapping[str, bytes]) -> dict[str, Any]:
    """The fields of a BenchScore for one side."""
    if scan.failed:
        return _result(False, {}, {"detector.failed": "the log reports an error or an unsuccessful run"})
    unparsed = sorted(scan.parse_failed.union(labels.parse_failed))
    problems = _gaps(labels, scan, unparsed)
    counts = {
        "parse_failed_files": len(unparsed),
        "unadjudicated_proposals": sum(finding.proposal for finding in scan.findings),
    }
    if labels.side == "fixed":
        leaks = [finding for finding in scan.findings if _leaks(labels, finding, files)]
        if leaks:
            problems["pair.leak"] = f"{len(leaks)} flagged, first {_describe(labels, leaks[0])}"
        return _result(not problems, counts | {"leaks": len(leaks)}, problems)
    matched = sum(any(target.matches(f, files) for f in scan.findings) for target in labels.targets)
    detected = matched / len(labels.targets) >= labels.min_recall
    if not detected:
        problems["pair.missed"] = f"{matched} of {len(labels.targets)} rows matched"
    return _result(detected, counts | {"rows_matched": matched}, problems)


def _gaps(labels: SideLabels, scan: Scan, unparsed: list[str]) -> dict[str, str]:
    """The reasons why this side's silence is no evidence."""
    unresolved = [str(target.function) for target in labels.targets if target.unresolved]
    gaps = {
        "pair.parse_failed": ", ".join(unparsed),
        "pair.unresolved_function": ", ".join(unresolved),
        "pair.language_unsupported": ("by the detector" if scan.language_unsupported else "")
        or ("by codegenie" if labels.language_unsupported else ""),
    }
    return {code: detail for code, detail in gaps.items() if detail}


def _leaks(labels: SideLabels, finding: ScanFinding, files: Mapping[str, bytes]) -> bool:
    silent = labels.policy == "silent"
    return any((silent and t.inside(finding)) or t.matches(finding, files) for t in labels.targets)


def _describe(labels: SideLabels, finding: ScanFinding) -> str:
    place = next((place for target in labels.targets for place in target.inside(finding)), finding.places[0])
    line = f":{place.lines[0]}" if place.lines else ""
    return f"{max(finding.rule_ids, default='a finding')} at {place.path}{line}"


def _result(passed: bool, counts: dict[str, int], problems: dict[str, str]) -> dict[str, Any]:
    modes = [
        # Escaped, since a rule id may hold a lone surrogate, which no JSON writer accepts.
        {"code": code, "severity": FAILURE_MODES[code][0], "detail": ascii(detail)[1:-1][:200]}
        for code, detail in problems.items()
    ]
    return {"passed": passed, "score": float(passed), "breakdown": counts, "failure_modes": modes}
