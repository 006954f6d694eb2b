"""Verdicts and lint findings in words, and on a terminal."""

from collections.abc import Iterator, Sequence
from typing import Literal

from codegenie.benches.lint import LintFinding
from codegenie.core.record import sut_label
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence.lists import listed
from codegenie.report import descriptions
from codegenie.report.text import counted

# The values of `evidence` in a `lint` line.
EvidenceState = Literal["fresh", "stale", "unreadable", "none", "tampered"]

_EVIDENCE_CLAUSES = {
    "fresh": "run {sequence} is fresh",
    "stale": "run {sequence} is stale",
    "unreadable": "run {sequence} may be stale",
    "none": "no run yet",
    "tampered": "the chain does not verify",
}
_MAX_GROUPS_NAMED = 20
_SEVERITY_STYLES = {"error": "red", "warning": "yellow"}


def headline(verdict: PromotionVerdict) -> str:
    """Say the verdict in one sentence."""
    subject = verdict.task_class
    if verdict.sut:
        sut = sut_label(verdict.sut, verdict.sut_version, verdict.model)
        subject = f"{sut} on {verdict.task_class}"
    if verdict.group is not None:
        subject += f", group {verdict.group},"
    if verdict.evidence_sufficient:
        return f"The evidence for {subject} is sufficient for {verdict.target_tier}."
    return f"The evidence for {subject} is insufficient for {verdict.target_tier}."


def result(verdict: PromotionVerdict) -> Iterator[str]:
    """Give the one result and the one bound that the verdict rests on, and say what they speak for."""
    if verdict.sequence is None:
        return
    threshold = "none"
    if verdict.threshold_at_target is not None:
        threshold = f"{verdict.threshold_at_target:g}"
    yield (
        f"{verdict.passed_count:,} of {counted(verdict.case_count, 'case')} passed,"
        f" over all {counted(verdict.execution_count, 'execution')} in the chain."
        f" Lower bound {descriptions.floored(verdict.lower_bound_95)}, threshold {threshold}."
    )
    if verdict.population:
        yield verdict.population


def details(verdict: PromotionVerdict) -> Iterator[str]:
    """Say how the tiers stand, and what else the executions show."""
    current = verdict.current_tier or "none"
    supported = verdict.supported_tier or "none"
    yield f"Current tier: {current}. Highest that the evidence supports: {supported}."
    if verdict.merge_judged_count:
        yield descriptions.merge_sentence(verdict)
    if verdict.concern_counts:
        yield descriptions.concerns_sentence(verdict.concern_counts)
    if verdict.assurance:
        yield f"Weakest assurance: {verdict.assurance}."
    if verdict.by_group and verdict.group is None:
        groups = [_group_figures(verdict, name) for name in verdict.by_group]
        yield f"Passed by group: {listed(groups, most=_MAX_GROUPS_NAMED)}."


def _group_figures(verdict: PromotionVerdict, name: str) -> str:
    group = verdict.by_group[name]
    bound = descriptions.floored(verdict.lower_bound_by_group.get(name, 0))
    return f"{name} {descriptions.group_passes(group)} (mean {group.mean_score:.2f}, own bound {bound})"


def print_verdict(verdict: PromotionVerdict, whereabouts: str) -> None:
    """Print a verdict on a terminal. `whereabouts` says where it was saved, or why it was not."""
    if verdict.evidence_sufficient:
        _say(headline(verdict), "bold green")
    else:
        _say(headline(verdict), "bold red")
    _say("\n".join([*result(verdict), *details(verdict)]))
    for reason in verdict.reasons:
        _say(f"\n- {reason}")
    for note in verdict.notes:
        _say(f"\nNote: {note}", "dim")
    _say(f"\nThis is advice: only a person changes a tier, in trust-tiers.yaml. {whereabouts}")


def lint_summary(
    task_class: str, findings: Sequence[LintFinding], evidence: EvidenceState, sequence: int | None
) -> str:
    """Sum up one bench's findings, and the state of its evidence, in one line."""
    counts = "clean"
    if findings:
        errors = sum(finding.severity == "error" for finding in findings)
        warnings = len(findings) - errors
        counts = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    on_evidence = _EVIDENCE_CLAUSES[evidence].format(sequence=sequence)
    return f"{task_class}: {counts}; {on_evidence}."


def print_findings(findings: Sequence[LintFinding], summary: str) -> None:
    """Print one bench's findings on a terminal, errors first, and then their summary."""
    for finding in sorted(findings, key=lambda finding: finding.severity != "error"):
        _say(f"{finding.severity} [{finding.rule}] {finding.file}", _SEVERITY_STYLES[finding.severity])
        _say(f"  {finding.problem}\n  {finding.remedy}\n")
    _say(summary, "bold")


def _say(text: str, style: str = "") -> None:
    """Lines are left for the terminal to wrap, so that a command in them can be pasted."""
    from codegenie.report.terminal import console, plain

    console().print(plain(text, style), soft_wrap=True)
