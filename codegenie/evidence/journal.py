"""The journal of a run: its events, on disk before anyone is shown them.

A journal's file is locked for as long as its run lives, and is removed once its record is in the chain.
An unlocked one was therefore left by a run that was killed.

Each line is `<checksum> <signature> <JSON>`. The checksum covers that JSON and the checksum before it.
The first line is the heading, and each later one holds events. Only the last line can be torn by a crash.
"""

import fcntl
import os
import secrets
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from blake3 import blake3
from pydantic import Field, ValidationError

from codegenie.core.errors import ChainTamperDetected, CodegenieError
from codegenie.core.files import flush_to_disk, open_privately
from codegenie.core.model import Model
from codegenie.core.store import Store
from codegenie.evidence.events import AttemptEnded, AttemptProgressed, Event, ModelsCalled
from codegenie.evidence.keys import SigningKey, is_signature

SUFFIX = ".journal"
_UNSIGNED = "-"


class _Heading(Model):
    format_version: Literal[1] = 1
    journal_id: str = Field(pattern=r"^[0-9a-f]{32}$")
    signed_by: str | None = Field(pattern=r"^[0-9a-f]{64}$")


class _Line(Model):
    events: tuple[Event, ...]


class Journal:
    """A journal in memory, for a run that is not chained. Any thread may write to it."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._lock = threading.Lock()

    def write(self, *events: Event) -> None:
        """Add events. If this raises, none of them was added."""
        with self._lock:
            self._save(events)
            self.events += events

    def will_name(self, store: Store, digests: Iterable[str]) -> None:
        """Make blobs as durable as the events that are about to name them."""

    def _save(self, events: tuple[Event, ...]) -> None:
        """There is no file to save them in."""


@dataclass(frozen=True)
class JournalContent:
    """What a journal's file holds."""

    path: Path
    journal_id: str
    signed_by: str | None
    events: tuple[Event, ...]

    @property
    def has_evidence(self) -> bool:
        """Whether an attempt ended, ran for a while or spent money. Otherwise there is nothing to chain."""
        return any(
            isinstance(event, AttemptEnded | AttemptProgressed | ModelsCalled) for event in self.events
        )


class DurableJournal(Journal):
    """A journal in a new file of `folder`. With a key, each line is signed, so that none can be planted."""

    def __init__(self, folder: Path, key: SigningKey | None) -> None:
        super().__init__()
        self._key = key
        signer = key.public if key else None
        self._heading = _Heading(journal_id=secrets.token_hex(16), signed_by=signer)
        self._path = folder / f"{self._heading.journal_id}{SUFFIX}"
        self._size = 0
        self._checksum = ""
        folder.mkdir(0o700, exist_ok=True)
        self._file = open_privately(self._path)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._append(self._heading)
        flush_to_disk(folder)

    def content(self) -> JournalContent:
        """Return what has been written so far."""
        with self._lock:
            events = tuple(self.events)
        return JournalContent(self._path, self._heading.journal_id, self._heading.signed_by, events)

    def will_name(self, store: Store, digests: Iterable[str]) -> None:
        store.flush(digests)

    def close(self) -> None:
        """Release the file. If it has not been chained, the next command does that."""
        self._file.close()

    def _save(self, events: tuple[Event, ...]) -> None:
        self._append(_Line(events=events))

    def _append(self, content: Model) -> None:
        text = content.model_dump_json().encode()
        checksum = _checksum(self._checksum, text)
        signature = _UNSIGNED
        if self._key:
            signature = self._key.sign(_signed_text(checksum))
        line = f"{checksum} {signature} ".encode() + text + b"\n"
        descriptor = self._file.fileno()
        try:
            os.ftruncate(descriptor, self._size)  # this drops what a failed write left
            written = 0
            while written < len(line):
                written += os.pwrite(descriptor, line[written:], self._size + written)
            os.fsync(descriptor)
        except OSError as cause:
            cause.filename = str(self._path)
            raise
        self._size, self._checksum = self._size + len(line), checksum


def is_live(path: Path) -> bool:
    """Whether the run that writes this journal is still under way."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):  # a journal that is gone was chained a moment ago
        return True
    return False


def read_journal(path: Path) -> JournalContent | None:
    """Read a killed run's journal. Returns None if it did not get as far as its heading."""
    with open(path, "rb") as file:
        lines = list(_whole_lines(path, file))
    if not lines:
        return None
    try:
        heading = _Heading.model_validate_json(lines[0].text)
        events = [event for line in lines[1:] for event in _Line.model_validate_json(line.text).events]
    except ValidationError as cause:
        raise CodegenieError(
            f"{path} is the journal of a killed run, in a format that this codegenie does not know.",
            "Upgrade codegenie to chain it.",
        ) from cause
    # The last checksum covers every line, so one signature vouches for them all.
    last = lines[-1]
    if heading.signed_by and not is_signature(heading.signed_by, last.signature, _signed_text(last.checksum)):
        raise damaged(path, "its signature is not valid")
    return JournalContent(path, heading.journal_id, heading.signed_by, tuple(events))


def damaged(path: Path, why: str) -> ChainTamperDetected:
    """Return the error for a journal that is not as its run wrote it."""
    return ChainTamperDetected(
        f"The journal of a killed run, {path}, was altered: {why}.",
        "Restore it from a copy that you trust. Removing it gives up the results of that run.",
    )


@dataclass(frozen=True)
class _CheckedLine:
    checksum: str
    signature: str
    text: bytes


def _whole_lines(path: Path, file: BinaryIO) -> Iterator[_CheckedLine]:
    previous_checksum = ""
    for number, line in enumerate(file, start=1):
        if not line.endswith(b"\n"):  # the run died while it wrote this line, so nobody was shown it
            return
        checksum, _, rest = line.removesuffix(b"\n").partition(b" ")
        signature, _, text = rest.partition(b" ")
        previous_checksum = _checksum(previous_checksum, text)
        if checksum != previous_checksum.encode():
            raise damaged(path, f"line {number} does not match its checksum")
        yield _CheckedLine(previous_checksum, signature.decode(errors="replace"), text)


def _checksum(previous_checksum: str, text: bytes) -> str:
    return blake3(previous_checksum.encode() + text).hexdigest()


def _signed_text(checksum: str) -> str:
    """A line's signature must never pass for that of a record, which signs a bare head."""
    return f"journal {checksum}"
