"""A run on a terminal: progress, the table of cases, and the figures in plain words."""

from collections.abc import Callable, Iterator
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
from codegenie.report import words
from codegenie.report.text import visible

RESULT_STYLES = {"pass": "green", "fail": "red", "flaky": "yellow", "error": "magenta"}


def console() -> Console:
    """A console that takes no text for markup."""
    return Console(markup=False, highlight=False, emoji=False)


def plain(text: object, style: str = "") -> Text:
    """Untrusted text, safe to print."""
    return Text(visible(str(text)), style)


def table(*headings: str, right: tuple[str, ...] = ()) -> Table:
    """A table in the style of all our tables. Long cells fold: nothing is cut off."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        result.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return result


def result_cell(case: CaseResult) -> Text:
    """A case's result, in its colour."""
    return Text(words.result(case), RESULT_STYLES[result_of(case)])


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[CaseResult], None]]:
    """A live bar. Yields what to call as each case ends."""
    columns = (
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[last]}", markup=False),
    )
    with Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        *columns,
        console=console(),
        transient=True,
    ) as bar:
        task = bar.add_task(visible(title), total=total, last="")
        yield lambda case: bar.update(task, advance=1, last=f"{case.case_id}: {result_of(case)}")


def print_run(record: BenchRunReport, out: Path) -> None:
    """The cases, the figures, and where the evidence is."""
    screen = console()
    screen.print(plain(f"{record.sut.name} on {record.task_class}", "bold"), "")
    screen.print(_cases(record))
    if len(record.per_case) > 1:
        screen.print("", _groups(record))
    screen.print()
    for line in words.summary(record):
        screen.print(plain(line))
    screen.print(plain(f"\nRun {record.sequence} in {out}, chain head {record.chain_head}"), soft_wrap=True)
    screen.print(plain(f"Diffs and logs: {out / str(record.artifact_dir)}/<case>/"), soft_wrap=True)
    screen.print(plain(f"To read one case: {words.show_command(record, 'CASE', out)}"), soft_wrap=True)


def _groups(record: BenchRunReport) -> Table:
    groups = table("by", "group", "passed", "mean", right=("passed", "mean"))
    for label, values in by_label(record.per_case).items():
        for index, (value, group) in enumerate(values.items()):
            heading = "" if index else label.replace("_", " ")
            groups.add_row(heading, value, words.passed_of(group), f"{group.mean_score:.2f}")
    return groups


def _cases(record: BenchRunReport) -> Table:
    spending = ("tokens", "cost") if record.gateway_mode else ()
    cases = table("case", "result", "score", "time", *spending, "why", right=("score", "time", *spending))
    cases.columns[0].no_wrap = True
    for case in record.per_case:
        spent = (f"{case.input_tokens + case.output_tokens:,}", f"${case.cost_usd:.4f}") if spending else ()
        took = "cached" if case.cached else f"{case.wall_clock_ms / 1000:.1f}s"
        cases.add_row(
            plain(case.case_id),
            result_cell(case),
            f"{case.score:.2f}",
            took,
            *spent,
            plain(words.why(case)),
        )
    return cases
