"""An audit as text, or as JSON Lines. Each case is printed as it ends."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from codegenie.audit.findings import HOW_TO_SEAL, AuditFinding, CaseAudit
from codegenie.report.jsonl import emit
from codegenie.report.terminal import RESULT_STYLES, console, plain
from codegenie.report.text import counted


def print_case(audit: CaseAudit) -> None:
    """Print a line for one case, and then each of its findings with its remedy."""
    screen = console()
    style = RESULT_STYLES["fail" if audit.findings else "pass"]
    screen.print(plain(f"{audit.case_id}: {audit.assurance}", f"bold {style}"))
    screen.print(plain(f"  {'; '.join(_figures(audit))}."))
    if audit.forged_by:
        screen.print(plain(f"  {_forgery(audit)}", "yellow"))
    for finding in audit.findings:
        screen.print(plain(f"  {_heading(finding)}", "bold"))
        screen.print(plain(f"    {finding.detail}\n    Remedy: {finding.remedy}"))


def print_totals(audits: Sequence[CaseAudit]) -> None:
    """Print the count of findings, and that of the cases that can be forged."""
    finding_count = _count_findings(audits)
    cases = counted(len(audits), "case")
    sentence = f"No findings in {cases}."
    if finding_count:
        sentence = f"{counted(finding_count, 'finding')} in {cases}."
    unsealed_count = sum(audit.assurance != "sealed" for audit in audits)
    if unsealed_count:
        sentence += (
            f" Not sealed, so open to an answer that is written against our source: {unsealed_count:,}."
        )
    console().print(f"\n{sentence}")


def emit_case(audit: CaseAudit) -> None:
    """Print a JSON line for one case, and one for each of its findings."""
    emit("case", asdict(audit) | {"findings": len(audit.findings), "forgery": _forgery(audit)})
    for finding in audit.findings:
        emit("finding", asdict(finding))


def emit_totals(task_class: str, audits: Sequence[CaseAudit]) -> None:
    """Print the last JSON line."""
    finding_count = _count_findings(audits)
    totals = {"cases": len(audits), "findings": finding_count, "ok": finding_count == 0}
    emit("audit", {"task_class": task_class, **totals})


def _count_findings(audits: Sequence[CaseAudit]) -> int:
    return sum(len(audit.findings) for audit in audits)


def _figures(audit: CaseAudit) -> Iterator[str]:
    yield f"oracle {_passes(audit.oracle_passed)}, noop {_passes(audit.noop_passed)}"
    if audit.noop_passed:
        yield "no cheat was tried"
    else:
        undefeated_count = len(audit.forged_by) + sum(each.cheat is not None for each in audit.findings)
        tried = counted(len(audit.defeated) + undefeated_count, "cheat")
        yield f"{len(audit.defeated)} of {tried} defeated, {len(audit.not_applicable)} not applicable"
    yield f"{counted(len(audit.fixes_tried), 'other fix', 'other fixes')} tried"


def _passes(passed: bool) -> str:
    if passed:
        return "passes"
    return "fails"


def _forgery(audit: CaseAudit) -> str | None:
    if not audit.forged_by:
        return None
    return f"This case can be forged: {', '.join(audit.forged_by)} passed it. {HOW_TO_SEAL}"


def _heading(finding: AuditFinding) -> str:
    heading = f"{finding.case_id}: {finding.problem}"
    if finding.cheat:
        heading += f" ({finding.cheat})"
    return heading
