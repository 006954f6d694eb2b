"""Runs that are not yet in the chain. Each has a journal, which its own process or a later one chains."""

import os
from pathlib import Path

from codegenie.core.errors import BenchCaseDigestMismatch, IncompleteReportForPromotion
from codegenie.core.log import warn
from codegenie.core.record import BenchRunReport
from codegenie.evidence.aggregate import FindBounds, compute_bounds, report_of
from codegenie.evidence.artifacts import blobs_of
from codegenie.evidence.chain import Chain
from codegenie.evidence.events import AttemptEnded, RunStarted
from codegenie.evidence.journal import SUFFIX, DurableJournal, JournalContent, damaged, is_live, read_journal
from codegenie.evidence.keys import SigningKey

PENDING = "pending"


def start_journal(chain: Chain, key: SigningKey | None) -> DurableJournal:
    """Start the journal of a run. While it is open, `prune` removes nothing from the store."""
    with chain.locked():
        return DurableJournal(chain.folder / PENDING, key)


def chain_journal(
    chain: Chain, journal: JournalContent, key: SigningKey | None, find_bounds: FindBounds = compute_bounds
) -> BenchRunReport | None:
    """Turn a journal into a record, exactly once. Returns None if it holds nothing worth a record."""
    record = None
    if journal.has_evidence:
        report = report_of(journal.events, find_bounds).model_copy(update={"journal_id": journal.journal_id})
        with chain.locked():
            record = _record_of(chain, journal) or chain.append(report, key)
    journal.path.unlink(missing_ok=True)
    return record


def chain_killed_runs(chain: Chain, key: SigningKey | None = None) -> None:
    """Chain what killed runs had finished. Warn of each one that this command cannot chain."""
    if not _journal_paths(chain):
        return
    if os.access(chain.folder, os.W_OK):
        with chain.locked():
            for path in _abandoned_paths(chain):
                _chain_killed_run(chain, path, key)
    warn_of_waiting_runs(chain)


def warn_of_waiting_runs(chain: Chain) -> None:
    """Say which killed runs are not in the chain, and how to add them."""
    for journal in _waiting(chain):
        warn("run.unchained", f"A killed run is not yet in the chain: {journal.path}. {_remedy(journal)}")


def require_none_waiting(chain: Chain, record: BenchRunReport) -> None:
    """Raise if a killed or an earlier run of this record's SUT is outside the chain, and would not count."""
    for journal in _with_evidence(chain, [path for path in _journal_paths(chain) if is_live(path)]):
        if _is_of_same_sut(journal, record) and _start_of(journal).at < record.started_at:
            raise IncompleteReportForPromotion(
                f"A run of {record.sut.label} that began before run {record.sequence} is still under way,"
                f" and its results come first: {journal.path}.",
                "Let it end, or stop it. Then ask for the verdict again.",
            )
    for journal in _waiting(chain):
        if _is_of_same_sut(journal, record):
            raise IncompleteReportForPromotion(
                f"A killed run of {record.sut.label} is not yet in the chain, and its results count too:"
                f" {journal.path}.",
                _remedy(journal),
            )


def store_is_in_use(chain: Chain) -> bool:
    """Whether a run that is under way, or not yet chained, may need blobs that no record names."""
    return bool(_journal_paths(chain))


def _chain_killed_run(chain: Chain, path: Path, key: SigningKey | None) -> None:
    journal = read_journal(path)
    if journal is None:
        path.unlink()
        return
    if not journal.has_evidence or _record_of(chain, journal):
        path.unlink()
        return
    # The record is signed exactly if the journal is. A key never vouches for what it did not sign before.
    if journal.signed_by is None:
        key = None
    elif key is None or key.public != journal.signed_by:
        return
    _require_sound(chain, journal)
    record = chain_journal(chain, journal, key)
    if record:
        message = (
            f"A run of {record.sut.label} was killed. What it had finished is now run {record.sequence}."
        )
        warn("run.recovered", message, sequence=record.sequence)


def _require_sound(chain: Chain, journal: JournalContent) -> None:
    """Raise unless the journal would give a record that verifies, since no record can be taken back."""
    case_ids = {case.case_id for case in _start_of(journal).cases}
    for ended in journal.events:
        if not isinstance(ended, AttemptEnded):
            continue
        if ended.case_id not in case_ids:
            raise damaged(journal.path, "it has a result for a case that its plan lacks")
        try:
            needed = blobs_of({str(name): digest for name, digest in ended.artifacts.items()}, chain.store)
            is_whole = all(chain.store.holds(digest) for digest in needed)
        except (OSError, BenchCaseDigestMismatch, ValueError, LookupError, TypeError, AttributeError):
            is_whole = False
        if not is_whole:
            raise damaged(journal.path, f"an artifact of case {ended.case_id} is missing or was altered")


def _start_of(journal: JournalContent) -> RunStarted:
    first = journal.events[0]
    if not isinstance(first, RunStarted):
        raise damaged(journal.path, "it does not begin with a plan")
    return first


def _record_of(chain: Chain, journal: JournalContent) -> BenchRunReport | None:
    """A run can die between writing its record and removing its journal."""
    for link in chain.runs():
        if link.journal_id == journal.journal_id:
            return chain.open(link)
    return None


def _is_of_same_sut(journal: JournalContent, record: BenchRunReport) -> bool:
    run = _start_of(journal).run
    return (run.task_class, run.sut_digest) == (record.task_class, record.sut_digest)


def _waiting(chain: Chain) -> list[JournalContent]:
    return _with_evidence(chain, _abandoned_paths(chain))


def _with_evidence(chain: Chain, paths: list[Path]) -> list[JournalContent]:
    """Read those of the journals that hold something that the chain lacks."""
    waiting = []
    for path in paths:
        try:
            journal = read_journal(path)
        except FileNotFoundError:  # another command has just chained it
            continue
        if journal and journal.has_evidence and not _record_of(chain, journal):
            waiting.append(journal)
    return waiting


def _remedy(journal: JournalContent) -> str:
    if journal.signed_by:
        return "It was signed, so give the same --sign-key to `codegenie run` or `codegenie prune`."
    return "`codegenie runs` chains it, in this folder or, if that is read-only, in a copy."


def _abandoned_paths(chain: Chain) -> list[Path]:
    return [path for path in _journal_paths(chain) if not is_live(path)]


def _journal_paths(chain: Chain) -> list[Path]:
    return sorted(path for path in chain.folder.glob(f"{PENDING}/*{SUFFIX}") if path.is_file())
