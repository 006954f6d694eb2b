"""Sending values between machines that share no files. A file travels as its digest, its bytes only once."""

import io
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from codegenie.core.store import Store
from codegenie.core.tree import Entry

BATCH_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Packed:
    """A pickled value without the content of its files, and the size of each content by its digest."""

    pickled: bytes
    sizes: dict[str, int]


@dataclass(frozen=True)
class Piece:
    """A part of one file's content."""

    digest: str
    offset: int
    length: int


def pack(value: object) -> tuple[Packed, dict[str, Entry]]:
    """Pack a value. Also returns the files in it, by digest, for sending those that the other side lacks."""
    files: dict[str, Entry] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, item: object) -> object:
            if not isinstance(item, Entry):
                return None
            if item.size > 0:
                files[item.digest] = item
            return item.kind, item.digest, item.size, item.mode, item.written

    buffer = io.BytesIO()
    Packer(buffer).dump(value)
    sizes = {digest: entry.size for digest, entry in files.items()}
    return Packed(buffer.getvalue(), sizes), files


def unpack(packed: Packed, store: Store) -> object:
    """Return the value that was packed. Its files are read from `store`, which must hold them by then."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, fields: Any) -> Entry:
            kind, digest, size, mode, written = fields
            return replace(store.entry(digest, size), kind=kind, mode=mode, written=written)

    return Unpacker(io.BytesIO(packed.pickled)).load()


def batches(sizes: Mapping[str, int]) -> Iterator[list[Piece]]:
    """Divide contents into batches of a few megabytes. Small files share one, and a large one fills many."""
    batch: list[Piece] = []
    room = BATCH_BYTES
    for digest, size in sizes.items():
        offset = 0
        while offset < size:
            piece = Piece(digest, offset, min(room, size - offset))
            batch.append(piece)
            offset += piece.length
            room -= piece.length
            if room == 0:
                yield batch
                batch, room = [], BATCH_BYTES
    if batch:
        yield batch


def read_pieces(files: Mapping[str, Entry], pieces: Iterable[Piece]) -> list[bytes]:
    """Read a batch from the sender's files. The receiver's store hashes what arrives."""
    contents = []
    for piece in pieces:
        entry = files[piece.digest]
        start = entry.offset + piece.offset
        if isinstance(entry.source, bytes):
            contents.append(entry.source[start : start + piece.length])
            continue
        with open(entry.source, "rb") as file:
            file.seek(start)
            contents.append(file.read(piece.length))
    return contents


def receive(store: Store, sizes: Mapping[str, int], fetch: Callable[[list[Piece]], list[bytes]]) -> list[str]:
    """Store contents, which `fetch` gets a batch at a time. Returns the digests that did not arrive whole."""

    def arriving() -> Iterator[tuple[Piece, bytes]]:
        for batch in batches(sizes):
            yield from zip(batch, fetch(batch), strict=True)

    wrong = []
    for digest, parts in groupby(arriving(), key=lambda part: part[0].digest):
        kept = store.keep(content for _, content in parts)
        if kept.digest != digest:
            wrong.append(digest)
    return wrong
