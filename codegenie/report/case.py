"""One case of a run in full: its diff, checks, logs and conversations."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.text import Text

from codegenie.core.record import BenchRunReport, CaseResult, ErroredAttempt, GradedAttempt
from codegenie.evidence.chain import Chain
from codegenie.evidence.repeats import outcome
from codegenie.report import descriptions
from codegenie.report.details import CheckDetails, Details, diff_lines, read_details
from codegenie.report.jsonl import emit
from codegenie.report.terminal import RESULT_STYLES, console, plain, result_cell

LIMIT = 256_000
_DIFF_STYLES = {"file": "bold", "hunk": "cyan", "added": "green", "removed": "red", "note": "dim"}


def emit_case(chain: Chain, record: BenchRunReport, case: CaseResult) -> None:
    """Print the case's line as `run` printed it, then a line for each repeat."""
    emit("case", case.model_dump(mode="json"))
    for attempt in case.attempts:
        details = read_details(chain, record, attempt, LIMIT)
        talks = {title: [turn._asdict() for turn in turns] for title, turns in details.conversations.items()}
        about = {"case_id": case.case_id, "repeat": attempt.repeat, "result": outcome(attempt)}
        emit("attempt", about | asdict(details) | {"conversations": talks})


def print_case(chain: Chain, record: BenchRunReport, case: CaseResult) -> None:
    """Print a case on a terminal. What a SUT wrote is indented, so that it cannot pose as our own lines."""
    screen = console()
    screen.print(plain(case.case_id, "bold"), result_cell(case), f"{case.score:.2f}")
    screen.print(plain(f"Run {record.sequence}: {record.sut.label} on {record.task_class}"))
    labels = [case.group, case.curation_class, case.difficulty, case.disposition]
    screen.print(plain(", ".join(label for label in labels if label)))
    for attempt in case.attempts:
        if len(case.attempts) > 1:
            result = outcome(attempt)
            screen.print(Text(f"\nRepeat {attempt.repeat}: {result}", f"bold {RESULT_STYLES[result]}"))
        details = read_details(chain, record, attempt, LIMIT)
        lines = [*_grade(attempt), *_details(details)]
        screen.print(Text("\n").join(lines), soft_wrap=True)
    if chain.is_pruned(record):
        screen.print(f"\n{descriptions.PRUNED}")
        return
    folder = chain.folder / str(record.artifact_dir) / case.case_id
    screen.print(plain(f"\nThe whole files: {folder}/"), soft_wrap=True)


def _grade(attempt: GradedAttempt | ErroredAttempt) -> Iterator[Text]:
    if attempt.kind == "errored":
        yield plain(f"An error, not a failure of the SUT: {attempt.reason}", RESULT_STYLES["error"])
        return
    score = attempt.score
    if attempt.reason:
        yield plain(f"Why: {attempt.reason}")
    if score.breakdown:
        yield plain("Breakdown: " + ", ".join(f"{key} {value:g}" for key, value in score.breakdown.items()))
    spent = descriptions.spending(attempt.input_tokens, attempt.output_tokens, score.cost_usd)
    if spent:
        yield plain(f"Model calls: {spent}")
    for line in descriptions.quality_lines(attempt):
        yield plain(line)
    if attempt.concerns:
        yield _heading("Concerns")
    for concern in attempt.concerns:
        yield _indented(f"{concern.code}: {concern.detail}")
    if score.failure_modes:
        yield _heading("Failure modes")
    for mode in score.failure_modes:
        line = f"{mode.code} ({mode.severity})"
        if mode.detail:
            line += f": {mode.detail}"
        yield _indented(line)


def _details(details: Details) -> Iterator[Text]:
    if details.diff is not None:
        yield _heading("Diff")
        for kind, line in diff_lines(details.diff or "[no changes]"):
            yield plain(f"  {line}", _DIFF_STYLES.get(kind, ""))
    if details.checks:
        yield _heading("Checks")
    for check in details.checks:
        yield from _check(check)
    for title, text in details.logs.items():
        yield _heading(title)
        yield _indented(text)
    for title, turns in details.conversations.items():
        yield _heading(title)
        for turn in turns:
            yield _indented(f"{turn.role}:", style="cyan")
            yield _indented(turn.text, 4)


def _check(check: CheckDetails) -> Iterator[Text]:
    result = "pass" if check.passed else "fail"
    about = " ".join(f"{check.name}  {check.outcome}".split("\n")).rstrip()
    yield Text.assemble("  ", (result, RESULT_STYLES[result]), "  ", plain(about))
    if not check.passed:
        yield from (_indented(test, 8) for test in check.not_passed)
        yield from (_indented(stream, 8, "dim") for stream in (check.stdout, check.stderr) if stream)


def _heading(title: str) -> Text:
    return Text(f"\n{title}", "bold")


def _indented(text: str, by: int = 2, style: str = "") -> Text:
    return plain("\n".join(" " * by + line for line in text.rstrip("\r\n").split("\n")), style)
