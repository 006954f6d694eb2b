"""How an attempt's result becomes known: it reaches the journal before the log and the listener."""

from collections.abc import Callable, Sequence

from codegenie.core.log import event
from codegenie.evidence.events import AttemptEnded
from codegenie.evidence.journal import Journal


class Ledger:
    """Nobody sees a result that a kill could still take away."""

    def __init__(self, journal: Journal, on_attempt: Callable[[AttemptEnded], None]) -> None:
        self.journal = journal
        self._on_attempt = on_attempt

    def record(self, results: Sequence[AttemptEnded]) -> None:
        """Write results to the journal, and then log them. Any thread may call this."""
        if not results:
            return
        self.journal.write(*results)
        for ended in results:
            _log(ended)

    def announce(self, ended: AttemptEnded) -> None:
        """Tell the listener of a result that has been recorded. Only the run's own thread calls this."""
        self._on_attempt(ended)

    def record_and_announce(self, results: Sequence[AttemptEnded]) -> None:
        """Do both, with one write to the disk."""
        self.record(results)
        for ended in results:
            self.announce(ended)


def _log(ended: AttemptEnded) -> None:
    attempt = ended.attempt
    if attempt.kind == "errored":
        event("case.errored", case_id=ended.case_id, reason=attempt.reason)
        return
    score = attempt.score
    for failure in score.failure_modes:
        event(failure.code, case_id=ended.case_id, severity=failure.severity, detail=failure.detail)
    event("case.graded", case_id=ended.case_id, passed=score.passed, score=score.score, cached=attempt.cached)
