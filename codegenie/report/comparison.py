"""A comparison of two runs, as a table with sentences and as JSON Lines."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from codegenie.core.record import CaseResult
from codegenie.evidence.comparison import Change, Comparison, Pair
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.paired import FEWEST_CHANGES
from codegenie.evidence.repeats import result_of
from codegenie.report import descriptions
from codegenie.report.jsonl import emit
from codegenie.report.text import counted

if TYPE_CHECKING:
    from rich.table import Table

# The table lists the changes in this order. It leaves out the cases that stayed the same.
_CHANGE_STYLES: dict[Change, str] = {
    "regression": "bold red",
    "lower": "red",
    "unfinished": "magenta",
    "fix": "bold green",
    "higher": "green",
}
_RUN_FIELDS = {"sequence", "chain_head", "sut"}


def statement(comparison: Comparison) -> str:
    """Say what the comparison's figures show, or that they show nothing."""
    figures = comparison.figures
    low, high = figures.interval_95
    if figures.conclusion != "inconclusive":
        text = f"B is {figures.conclusion} than A, by more than chance explains."
        if low < 0 < high:
            text += " The interval still holds 0:"
            text += " it allows for a rare task that moves a whole point the other way."
        return text

    too_small = f"With {counted(figures.case_count, 'case')}, the bench is too small to tell"
    if figures.cases_needed is None:
        return f"The means are equal. {too_small} apart two SUTs whose true means differ by under {high:.2f}."

    text = f"{too_small} this difference from chance."
    if figures.changed_count < FEWEST_CHANGES:
        text += f" At least {FEWEST_CHANGES} cases must change before any test can."
    text += f" Showing a true difference of this size would take about {figures.cases_needed:,} cases."
    return text


def warnings(comparison: Comparison) -> Iterator[str]:
    """Yield the reasons why the SUT may not have caused the difference, and name the cases left out."""
    if comparison.grading_differences:
        yield _grading_warning(comparison)
    if comparison.other_differences:
        yield f"The runs also differ in: {'; '.join(comparison.other_differences)}."
    unfinished = comparison.cases("unfinished")
    if unfinished:
        yield f"Left out, since an error or the cost cap kept a run from finishing: {some_cases(unfinished)}."
    if comparison.only_in_a:
        yield f"Left out, since only in A: {some_cases(comparison.only_in_a)}."
    if comparison.only_in_b:
        yield f"Left out, since only in B: {some_cases(comparison.only_in_b)}."


def _grading_warning(comparison: Comparison) -> str:
    a, b = comparison.a, comparison.b
    warning = f"The runs were graded differently: {listed(comparison.grading_differences, '; ')}."
    if b.regraded_from == a.chain_head or a.regraded_from == b.chain_head:
        return f"{warning} One is a regrade of the other, so every change comes from the grading."
    return f"{warning} To see the SUT's part alone, `codegenie regrade` both and compare the new runs."


def emit_comparison(comparison: Comparison) -> None:
    """Print a JSON line for each pair of cases, and then one for the whole comparison."""
    for pair in comparison.pairs:
        emit("pair", _pair_fields(pair))
    emit(
        "comparison",
        {
            "task_class": comparison.a.task_class,
            "a": comparison.a.model_dump(mode="json", include=_RUN_FIELDS),
            "b": comparison.b.model_dump(mode="json", include=_RUN_FIELDS),
            "regressions": comparison.cases("regression"),
            "fixes": comparison.cases("fix"),
            "unfinished": comparison.cases("unfinished"),
            "only_in_a": comparison.only_in_a,
            "only_in_b": comparison.only_in_b,
            **asdict(comparison.figures),
            "conclusion": comparison.figures.conclusion,
            "statement": statement(comparison),
            "graded_differently": bool(comparison.grading_differences),
            "warnings": list(warnings(comparison)),
        },
    )


def _pair_fields(pair: Pair) -> dict[str, object]:
    difference = None
    if pair.change != "unfinished":
        difference = pair.difference
    return {
        "case_id": pair.a.case_id,
        "change": pair.change,
        "a": _case_fields(pair.a),
        "b": _case_fields(pair.b),
        "difference": difference,
    }


def _case_fields(case: CaseResult) -> dict[str, object]:
    return {"result": result_of(case), "score": case.score, "reason": case.reason}


def print_comparison(comparison: Comparison) -> None:
    """Print the cases that changed, regressions first, and then the figures."""
    # JSON Lines output uses this module too, and should not wait for rich to load.
    from codegenie.report.terminal import console, plain

    screen = console()
    for side, run in (("A", comparison.a), ("B", comparison.b)):
        screen.print(plain(f"{side}: run {run.sequence}, {run.sut.name} on {run.task_class}", "bold"))
    changes = _changes_table(comparison)
    if changes.rows:
        screen.print("", changes)
    screen.print()
    for sentence in _figure_sentences(comparison):
        screen.print(sentence)
    screen.print(plain(statement(comparison), "bold"))
    for warning in warnings(comparison):
        screen.print(plain(f"\n{warning}", "yellow"))


def _changes_table(comparison: Comparison) -> "Table":
    from codegenie.report.terminal import plain, result_cell, table

    rows = table("case", "change", "A", "B", "why")
    for column in rows.columns:
        column.no_wrap = column.header != "why"
    for change, style in _CHANGE_STYLES.items():
        pairs = [pair for pair in comparison.pairs if pair.change == change]
        for pair in pairs:
            in_a = result_cell(pair.a).append(f" {pair.a.score:.2f}")
            in_b = result_cell(pair.b).append(f" {pair.b.score:.2f}")
            rows.add_row(plain(pair.a.case_id), plain(change, style), in_a, in_b, plain(_reason(pair)))
    return rows


def _reason(pair: Pair) -> str:
    """Explain the case's result in run B, unless an error in run A is why the pair is unfinished."""
    if pair.change == "unfinished" and result_of(pair.a) == "error":
        return descriptions.case_reason(pair.a)
    return descriptions.case_reason(pair.b)


def _figure_sentences(comparison: Comparison) -> Iterator[str]:
    figures = comparison.figures
    regressions = counted(len(comparison.cases("regression")), "regression")
    fixes = counted(len(comparison.cases("fix")), "fix", plural="fixes")
    yield f"{regressions} and {fixes} in {counted(figures.case_count, 'paired case')}."
    low, high = figures.interval_95
    yield (
        f"Mean score {figures.mean_a:.2f} to {figures.mean_b:.2f}: a difference of"
        f" {figures.mean_difference:+.2f} (95% interval {low:+.2f} to {high:+.2f})."
    )
    yield f"Exact paired test: p = {figures.p_value:.3g}."
