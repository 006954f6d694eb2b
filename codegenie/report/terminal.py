"""A run on a terminal: its progress bar, its tables and its summary. Other commands share the style."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Table
from rich.text import Text

from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.evidence.groups import by_label
from codegenie.evidence.repeats import result_of
from codegenie.report import descriptions
from codegenie.report.jsonl import discard_stdout
from codegenie.report.text import visible

RESULT_STYLES = {"pass": "green", "fail": "red", "flaky": "yellow", "error": "magenta"}
_MERGEABLE_STYLES = {True: "green", False: "yellow", None: "dim"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has gone, such as `head`, must not change the exit code."""
        self.quiet = True
        discard_stdout()


def console() -> Console:
    """Return a console that never reads text as markup."""
    return _Console(markup=False, highlight=False, emoji=False)


def plain(text: object, style: str = "") -> Text:
    """Make untrusted text safe to print."""
    return Text(visible(str(text)), style)


def keep_ids_whole(rows: Table, ids: Iterable[str]) -> None:
    """Keep each id of the first column on one line, unless that would leave the other columns no room."""
    longest = max(map(len, ids), default=0)
    rows.columns[0].no_wrap = longest <= console().width * 0.6


def table(*headings: str, right: tuple[str, ...] = ()) -> Table:
    """Return an empty table in codegenie's style. `right` names the columns that are aligned right.

    A long cell folds onto more lines, so nothing is cut off.
    """
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        if heading in right:
            result.add_column(heading, justify="right", overflow="fold")
        else:
            result.add_column(heading, justify="left", overflow="fold")
    return result


def result_cell(case: CaseResult) -> Text:
    """Return the case's result, in that result's colour."""
    return Text(descriptions.case_result(case), RESULT_STYLES[result_of(case)])


def mergeable_cell(case: CaseResult) -> Text:
    """Return whether the case is mergeable, in a colour that says the same."""
    return Text(descriptions.mergeable_word(case), _MERGEABLE_STYLES[case.mergeable])


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[CaseResult], None]]:
    """Show a progress bar for `total` cases, and yield the function to call as each case ends."""
    bar = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[last]}", markup=False),
        console=console(),
        transient=True,
    )
    with bar:
        task = bar.add_task(visible(title), total=total, last="")

        def advance(case: CaseResult) -> None:
            bar.update(task, advance=1, last=f"{case.case_id}: {result_of(case)}")

        yield advance


def print_run(record: BenchRunReport, out: Path, *, pruned: bool = False) -> None:
    """Print the run's cases, its figures, and where its evidence is."""
    screen = console()
    screen.print(plain(f"{record.sut.label} on {record.task_class}", "bold"), "")
    screen.print(_cases_table(record))
    if len(record.per_case) > 1:
        screen.print("", _groups_table(record))
    screen.print()
    for sentence in descriptions.summary(record):
        screen.print(plain(sentence))
    # The terminal wraps these lines by itself, so that a path or a command can be copied whole.
    for line in _where_to_look(record, out, pruned):
        screen.print(plain(line), soft_wrap=True)


def _where_to_look(record: BenchRunReport, out: Path, pruned: bool) -> Iterator[str]:
    yield f"\nRun {record.sequence} in {out}, chain head {record.chain_head}"
    if pruned:
        yield descriptions.PRUNED
    else:
        yield f"Diffs and logs: {out / str(record.artifact_dir)}/<case>/"
    yield f"To read one case: {descriptions.show_command(record, 'CASE', out)}"


def _cases_table(record: BenchRunReport) -> Table:
    number_headings: tuple[str, ...] = ("score", "time")
    if record.gateway_mode:
        number_headings += ("tokens", "cost")
    result_headings = ["result"]
    if record.merge_judged_count:
        result_headings.append("mergeable")
    cases = table("case", *result_headings, *number_headings, "why", right=number_headings)
    keep_ids_whole(cases, (case.case_id for case in record.per_case))
    for case in record.per_case:
        numbers = [f"{case.score:.2f}", _time_cell(case)]
        if record.gateway_mode:
            numbers += descriptions.spending_cells(case)
        results = [result_cell(case)]
        if record.merge_judged_count:
            results.append(mergeable_cell(case))
        cases.add_row(plain(case.case_id), *results, *numbers, plain(descriptions.case_remark(case)))
    return cases


def _time_cell(case: CaseResult) -> str:
    if case.cached:
        return "cached"
    return f"{case.wall_clock_ms / 1000:.1f}s"


def _groups_table(record: BenchRunReport) -> Table:
    figures = tuple(descriptions.group_headings(record))
    groups = table("by", "value", *figures, right=figures)
    for label, groups_by_value in by_label(record.per_case).items():
        heading = label.replace("_", " ")
        for value, group in groups_by_value.items():
            groups.add_row(heading, plain(value), *descriptions.group_cells(record, group))
            heading = ""  # Only a label's first row names it.
    return groups
