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
_CASE_FIELDS = {"score", "reason", "group", "mergeable", "concerns", "assurance"}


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
    if bool(comparison.a.merge_judged_count) != bool(comparison.b.merge_judged_count):
        yield "Only one of the runs was judged for merging, so that is not compared."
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
    by_group = {}
    for name, (of_a, of_b) in comparison.by_group().items():
        by_group[name] = {"a": of_a.model_dump(), "b": of_b.model_dump()}
    merges_of_a, merges_of_b = comparison.merge_counts()
    emit(
        "comparison",
        {
            "task_class": comparison.a.task_class,
            "a": comparison.a.model_dump(mode="json", include=_RUN_FIELDS),
            "b": comparison.b.model_dump(mode="json", include=_RUN_FIELDS),
            "regressions": comparison.cases("regression"),
            "fixes": comparison.cases("fix"),
            "unfinished": comparison.cases("unfinished"),
            "no_longer_mergeable": comparison.became_mergeable(False),
            "newly_mergeable": comparison.became_mergeable(True),
            "merge_counts": {"a": merges_of_a.model_dump(), "b": merges_of_b.model_dump()},
            "by_group": by_group,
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
    fields = case.model_dump(mode="json", include=_CASE_FIELDS)
    return {"result": result_of(case), **fields}


def print_comparison(comparison: Comparison) -> None:
    """Print the cases that changed, regressions first, and then the figures."""
    # JSON Lines output uses this module too, and should not wait for rich to load.
    from codegenie.report.terminal import console, plain

    screen = console()
    for side, run in (("A", comparison.a), ("B", comparison.b)):
        screen.print(plain(f"{side}: run {run.sequence}, {run.sut.label} on {run.task_class}", "bold"))
    for rows in (_changes_table(comparison), _merges_table(comparison), _groups_table(comparison)):
        if rows.rows:
            screen.print("", rows)
    screen.print()
    for sentence in _figure_sentences(comparison):
        screen.print(sentence)
    screen.print(plain(statement(comparison), "bold"))
    for warning in warnings(comparison):
        screen.print(plain(f"\n{warning}", "yellow"))


def _changes_table(comparison: Comparison) -> "Table":
    from codegenie.report.terminal import keep_ids_whole, plain, result_cell, table

    rows = table("case", "change", "A", "B", "why")
    for column in rows.columns:
        column.no_wrap = column.header != "why"
    keep_ids_whole(rows, (pair.a.case_id for pair in comparison.pairs if pair.change in _CHANGE_STYLES))
    for change, style in _CHANGE_STYLES.items():
        pairs = [pair for pair in comparison.pairs if pair.change == change]
        for pair in pairs:
            in_a = result_cell(pair.a).append(f" {pair.a.score:.2f}")
            in_b = result_cell(pair.b).append(f" {pair.b.score:.2f}")
            rows.add_row(plain(pair.a.case_id), plain(change, style), in_a, in_b, plain(_reason(pair)))
    return rows


def _merges_table(comparison: Comparison) -> "Table":
    """List the cases that are mergeable in one run alone, those that are no longer so first."""
    from codegenie.report.terminal import mergeable_cell, plain, table

    rows = table("case", "mergeable in A", "in B", "concerns")
    changed = [pair for pair in comparison.pairs if pair.mergeable_changed]
    for pair in sorted(changed, key=lambda pair: bool(pair.b.mergeable)):
        concerns = descriptions.concern_codes(pair.b) or descriptions.concern_codes(pair.a)
        rows.add_row(plain(pair.a.case_id), mergeable_cell(pair.a), mergeable_cell(pair.b), concerns)
    return rows


def _groups_table(comparison: Comparison) -> "Table":
    from codegenie.report.terminal import plain, table

    is_judged = any(pair.is_judged for pair in comparison.pairs)
    headings = ["passed in A", "in B"]
    if is_judged:
        headings += ["mergeable in A", "in B"]
    headings += ["mean in A", "in B"]
    rows = table("group", *headings, right=tuple(headings))
    for name, sides in comparison.by_group().items():
        cells = [descriptions.group_passes(side) for side in sides]
        if is_judged:
            cells += [descriptions.group_merges(side) for side in sides]
        cells += [f"{side.mean_score:.2f}" for side in sides]
        rows.add_row(plain(name), *cells)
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
    of_a, of_b = comparison.merge_counts()
    if of_a.merge_judged_count:
        yield (
            f"Mergeable: {of_a.mergeable_count:,} in A and {of_b.mergeable_count:,} in B,"
            f" of {counted(of_a.merge_judged_count, 'case')} that both judged. Both passed and mergeable:"
            f" {of_a.passed_and_mergeable_count:,} and {of_b.passed_and_mergeable_count:,}."
        )
    low, high = figures.interval_95
    yield (
        f"Mean score {figures.mean_a:.2f} to {figures.mean_b:.2f}: a difference of"
        f" {figures.mean_difference:+.2f} (95% interval {low:+.2f} to {high:+.2f})."
    )
    yield f"Exact paired test: p = {figures.p_value:.3g}."
