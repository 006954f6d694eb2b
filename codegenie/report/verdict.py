"""Verdicts and lint findings in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from codegenie.benches.lint import LintFinding
from codegenie.core.verdict import PromotionVerdict
from codegenie.report.text import counted


def headline(verdict: PromotionVerdict) -> str:
    """The verdict in one sentence."""
    whose = f"{verdict.sut} on {verdict.task_class}" if verdict.sut else verdict.task_class
    outcome = "sufficient" if verdict.evidence_sufficient else "insufficient"
    return f"The evidence for {whose} is {outcome} for {verdict.target_tier}."


def figures(verdict: PromotionVerdict) -> Iterator[str]:
    """What the verdict rests on, as sentences."""
    if verdict.sequence is not None:
        threshold = verdict.threshold_at_target
        yield (
            f"Run {verdict.sequence}: {verdict.passed_count} of {counted(verdict.case_count, 'case')} passed,"
            f" over {counted(verdict.execution_count, 'execution')}."
            f" Lower bound {verdict.lower_bound_95:.3f},"
            f" threshold {'none' if threshold is None else f'{threshold:g}'}."
        )
    supported = verdict.supported_tier or "none"
    yield f"Current tier: {verdict.current_tier or 'none'}. Highest that the evidence supports: {supported}."


def print_verdict(verdict: PromotionVerdict, path: Path) -> None:
    """A verdict on a terminal. Lines are left to wrap by themselves, so that commands can be pasted."""
    _say(headline(verdict), "bold green" if verdict.evidence_sufficient else "bold red")
    _say("\n".join(figures(verdict)))
    for reason in verdict.reasons:
        _say(f"\n- {reason}")
    for note in verdict.notes:
        _say(f"\nNote: {note}", "dim")
    _say(f"\nThis is advice: only a person changes a tier, in trust-tiers.yaml. Written to {path}")


def lint_summary(task_class: str, found: Sequence[LintFinding], evidence: str, sequence: int | None) -> str:
    """One bench's result in one line."""
    errors = sum(finding.severity == "error" for finding in found)
    counts = f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}" if found else "clean"
    state = {"none": "no run yet", "tampered": "the chain does not verify", "unreadable": "may be stale"}
    if sequence is None:
        return f"{task_class}: {counts}; {state[evidence]}."
    return f"{task_class}: {counts}; run {sequence} {state.get(evidence, f'is {evidence}')}."


def print_findings(found: Sequence[LintFinding], summary: str) -> None:
    """One bench's findings on a terminal, errors first."""
    for finding in sorted(found, key=lambda finding: finding.severity):
        _say(
            f"{finding.severity} [{finding.rule}] {finding.file}",
            "red" if finding.severity == "error" else "yellow",
        )
        _say(f"  {finding.problem}\n  {finding.remedy}\n")
    _say(summary, "bold")


def _say(text: str, style: str = "") -> None:
    from codegenie.report.terminal import console, plain

    console().print(plain(text, style), soft_wrap=True)
