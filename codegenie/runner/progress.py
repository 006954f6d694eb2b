"""Writing in the journal how far the running attempts have got, since a kill leaves no time to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from codegenie.evidence.journal import Journal
from codegenie.runner.attempt import AttemptRunner

_LOOK_EVERY_S = 0.5
_GROWTH = 1.1  # An attempt is written again once it is this much older, so a long one costs few lines.


class ProgressLog:
    """Knows the attempts that are running. Its thread lives as long as its `with` block."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._written_ms: dict[AttemptRunner, int] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="progress", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exc_info: object) -> None:
        self._closed.set()
        self._thread.join()

    @contextmanager
    def watching(self, attempt: AttemptRunner) -> Iterator[None]:
        """Count an attempt as running."""
        with self._lock:
            self._written_ms[attempt] = 0
        try:
            yield
        finally:
            with self._lock:
                del self._written_ms[attempt]

    def note_halt(self) -> None:
        """Tell every running attempt that the run is being stopped now."""
        with self._lock:
            for attempt in self._written_ms:
                attempt.note_halt()

    def _keep_writing(self) -> None:
        while not self._closed.wait(_LOOK_EVERY_S):
            due = []
            with self._lock:
                for attempt, written_ms in self._written_ms.items():
                    latest = attempt.progress()
                    if latest and latest.progress.after_ms > written_ms * _GROWTH:
                        self._written_ms[attempt] = latest.progress.after_ms
                        due.append(latest)
            if due:
                with suppress(OSError):  # a full disk is reported when an attempt's result meets it
                    self._journal.write(*due)
