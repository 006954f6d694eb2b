"""An audit as a table, or as JSON Lines."""

from collections.abc import Sequence
from dataclasses import asdict

from rich.padding import Padding

from codegenie.audit.findings import AuditFinding, CaseAudit
from codegenie.report.jsonl import emit
from codegenie.report.terminal import RESULT_STYLES, console, plain, table
from codegenie.report.text import counted


def print_audit(task_class: str, audits: Sequence[CaseAudit]) -> None:
    """A row for each case, then each finding with its remedy."""
    screen = console()
    rows = table("case", "oracle", "noop", "cheats defeated", "findings", right=("findings",))
    for audit in audits:
        tried = len(audit.defeated) + sum(finding.cheat is not None for finding in audit.findings)
        rows.add_row(
            plain(audit.case_id),
            *("pass" if passed else "fail" for passed in (audit.oracle_passed, audit.noop_passed)),
            "none tried" if audit.noop_passed else f"{len(audit.defeated)} of {tried}",
            plain(len(audit.findings), RESULT_STYLES["fail" if audit.findings else "pass"]),
        )
    screen.print(plain(f"Audit of {task_class}", "bold"), "", rows, "", sep="\n")
    findings = [finding for audit in audits for finding in audit.findings]
    for finding in findings:
        screen.print(plain(_heading(finding), "bold"))
        screen.print(
            Padding(plain(f"{finding.detail}\nRemedy: {finding.remedy}"), (0, 0, 1, 2), expand=False)
        )
    total = counted(len(findings), "finding") if findings else "No findings"
    screen.print(f"{total} in {counted(len(audits), 'case')}.")


def emit_audit(task_class: str, audits: Sequence[CaseAudit]) -> None:
    """Each case with its findings, then the totals."""
    for result in audits:
        emit("case", asdict(result) | {"findings": len(result.findings)})
        for finding in result.findings:
            emit("finding", asdict(finding))
    count = sum(len(result.findings) for result in audits)
    emit("audit", {"task_class": task_class, "cases": len(audits), "findings": count, "ok": not count})


def _heading(finding: AuditFinding) -> str:
    return f"{finding.case_id}: {finding.problem}" + (f" ({finding.cheat})" if finding.cheat else "")
