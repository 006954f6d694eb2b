"""Sending jobs between machines that share no files: a tree travels as digests, its bytes only if missing."""

import io
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path

from codegenie.core.tree import Entry, Kind

BATCH_BYTES = 4 * 2**20

Piece = tuple[str, bytes, bool]  # a digest, the next part of its content, and whether that was the last


def pack(value: object) -> tuple[bytes, dict[str, Entry]]:
    """Pickle a value without the content of the files in it. Returns those files too, by digest."""
    files: dict[str, Entry] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, item: object) -> object:
            if not isinstance(item, Entry):
                return None
            files[item.digest] = item
            return item.kind, item.digest, item.size, item.mode

    Packer(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue(), files


def batches(entries: Iterable[Entry]) -> Iterator[list[Piece]]:
    """The content of files, a few megabytes at a time."""
    batch: list[Piece] = []
    size = 0
    for entry in entries:
        for chunk in entry.chunks():
            batch.append((entry.digest, chunk, False))
            if (size := size + len(chunk)) >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        batch.append((entry.digest, b"", True))
    if batch:
        yield batch


class Blobs:
    """A worker's files, by digest. As everywhere, they are hashed again when they are read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def missing(self, digests: Iterable[str]) -> list[str]:
        """Those that have yet to be sent."""
        return [digest for digest in digests if not self._path(digest).exists()]

    def store(self, sender: str, pieces: Iterable[Piece]) -> None:
        """Take a batch. A file counts as present only once it is whole."""
        draft = self._folder / f"{sender}.draft"
        for digest, chunk, last in pieces:
            with open(draft, "ab") as file:
                file.write(chunk)
            if last:
                draft.replace(self._path(digest))

    def unpack(self, packed: bytes) -> object:
        """The value that `pack` pickled, with its files read from here."""
        blobs = self

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, fields: tuple[Kind, str, int, int]) -> Entry:
                return Entry(*fields, source=str(blobs._path(fields[1])))

        return Unpacker(io.BytesIO(packed)).load()

    def _path(self, digest: str) -> Path:
        return self._folder / digest.removeprefix("blake3:")
