"""An audit as a table, or as JSON Lines."""

from collections.abc import Sequence
from dataclasses import asdict

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from codegenie.audit.findings import AuditFinding, CaseAudit
from codegenie.report.jsonl import emit
from codegenie.report.terminal import RESULT_STYLES, console, plain, table
from codegenie.report.text import counted

_DETAIL_PADDING = (0, 0, 1, 2)  # top, right, bottom, left


def print_audit(task_class: str, audits: Sequence[CaseAudit]) -> None:
    """Print a row for each case, and then each finding with its remedy."""
    screen = console()
    screen.print(plain(f"Audit of {task_class}", "bold"), "", _cases_table(audits), "", sep="\n")
    for audit in audits:
        for finding in audit.findings:
            screen.print(plain(_heading(finding), "bold"))
            explanation = plain(f"{finding.detail}\nRemedy: {finding.remedy}")
            screen.print(Padding(explanation, _DETAIL_PADDING, expand=False))

    finding_count = _count_findings(audits)
    cases = counted(len(audits), "case")
    if finding_count:
        screen.print(f"{counted(finding_count, 'finding')} in {cases}.")
    else:
        screen.print(f"No findings in {cases}.")


def emit_audit(task_class: str, audits: Sequence[CaseAudit]) -> None:
    """Print a JSON line for each case and for each of its findings, and then one with the totals."""
    for audit in audits:
        emit("case", asdict(audit) | {"findings": len(audit.findings)})
        for finding in audit.findings:
            emit("finding", asdict(finding))
    finding_count = _count_findings(audits)
    totals = {"cases": len(audits), "findings": finding_count, "ok": finding_count == 0}
    emit("audit", {"task_class": task_class, **totals})


def _count_findings(audits: Sequence[CaseAudit]) -> int:
    return sum(len(audit.findings) for audit in audits)


def _cases_table(audits: Sequence[CaseAudit]) -> Table:
    rows = table("case", "oracle", "noop", "cheats defeated", "findings", right=("findings",))
    for audit in audits:
        rows.add_row(
            plain(audit.case_id),
            _pass_or_fail(audit.oracle_passed),
            _pass_or_fail(audit.noop_passed),
            _defeated_cell(audit),
            _findings_cell(audit),
        )
    return rows


def _pass_or_fail(passed: bool) -> str:
    if passed:
        return "pass"
    return "fail"


def _defeated_cell(audit: CaseAudit) -> str:
    if audit.noop_passed:
        return "none tried"
    defeated_count = len(audit.defeated)
    undefeated_count = sum(finding.cheat is not None for finding in audit.findings)
    return f"{defeated_count} of {defeated_count + undefeated_count}"


def _findings_cell(audit: CaseAudit) -> Text:
    result = _pass_or_fail(not audit.findings)
    return plain(len(audit.findings), RESULT_STYLES[result])


def _heading(finding: AuditFinding) -> str:
    heading = f"{finding.case_id}: {finding.problem}"
    if finding.cheat:
        heading += f" ({finding.cheat})"
    return heading
