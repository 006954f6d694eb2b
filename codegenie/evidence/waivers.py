"""Chaining a person's decision that some executions were not the SUT's fault."""

from collections.abc import Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import CodegenieError
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.core.waiver import WaivedExecution, Waiver
from codegenie.evidence.chain import Chain
from codegenie.evidence.executions import Likeness, sighting
from codegenie.evidence.history import History
from codegenie.evidence.keys import SigningKey

MAX_REASON_CHARS = 1000
MAX_NAME_CHARS = 200


def waive(
    chain: Chain,
    record: BenchRunReport,
    cases: str,
    repeat: int | None,
    reason: str,
    by: str,
    key: SigningKey | None,
) -> Waiver:
    """Waive the executions that fell short in some cases of a run. `cases` holds globs, with commas."""
    reason = _one_line(reason, "--reason", MAX_REASON_CHARS)
    by = _one_line(by, "--by", MAX_NAME_CHARS)
    with chain.locked():
        earlier = History(chain, record.task_class).waivers_for(record)
        waived_ids = {execution.execution_id for waiver in earlier for execution in waiver.executions}
        short = _falling_short(record, _matching(record, cases), repeat)
        if not short:
            raise CodegenieError(
                f"No execution of {cases!r} fell short in run {record.sequence}, so none can be waived.",
                "A pass needs no waiver, and an error or a replay never counts. See `codegenie show`.",
            )
        executions = tuple(execution for execution in short if execution.execution_id not in waived_ids)
        if not executions:
            raise CodegenieError(
                f"{cases!r} in run {record.sequence} is already waived.", "The verdict lists every waiver."
            )
        waiver = Waiver(
            task_class=record.task_class,
            sut_name=record.sut.name,
            sut_digest=record.sut_digest,
            run=record.sequence or 0,
            executions=executions,
            reason=reason,
            by=by,
            ended_at=datetime.now(UTC),
        )
        return Waiver.model_validate_json(chain.append_decision(waiver, key))


def _one_line(text: str, flag: str, limit: int) -> str:
    """Backticks become quotes, since a verdict sets its commands between them."""
    valid_text = text.encode(errors="backslashreplace").decode()
    line = " ".join(valid_text.replace("`", "'").split())
    if not 0 < len(line) <= limit:
        raise CodegenieError(
            f"{flag} has {len(line):,} characters.", f"Write from 1 to {limit:,}: every verdict shows them."
        )
    return line


def _matching(record: BenchRunReport, cases: str) -> list[CaseResult]:
    case_ids = [case.case_id for case in record.per_case]
    chosen = set()
    for pattern in map(str.strip, cases.split(",")):
        matches = {case_id for case_id in case_ids if fnmatchcase(case_id, pattern)}
        if not matches:
            raise CodegenieError(
                f"Run {record.sequence} has no case {pattern!r}{did_you_mean(pattern, case_ids)}.",
                "`codegenie show` lists the cases of a run.",
            )
        chosen |= matches
    return [case for case in record.per_case if case.case_id in chosen]


def _falling_short(
    record: BenchRunReport, cases: Sequence[CaseResult], repeat: int | None
) -> list[WaivedExecution]:
    short = []
    for case in cases:
        for attempt in case.attempts:
            seen = sighting(record, case, attempt, Likeness())
            if seen is None or repeat not in (None, attempt.repeat):
                continue
            if not seen.is_flawless or seen.qualities.mergeable is False:
                short.append(
                    WaivedExecution(case_id=case.case_id, repeat=attempt.repeat, execution_id=seen.id)
                )
    return short
