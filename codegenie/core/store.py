"""The content-addressed store: a folder with one file, a blob, for each content, named by its digest."""

import os
import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from blake3 import blake3

from codegenie.core.files import flush_to_disk, open_privately
from codegenie.core.tree import PLAIN_MODE, Entry, Tree

_DIGEST = re.compile(r"blake3:([0-9a-f]{64})")
_BLOB_OR_DRAFT = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{16}\.tmp")
_FLUSHES_AT_ONCE = 16


@dataclass(frozen=True)
class Freed:
    """How many files a clean-up removed, and how many bytes that gave back to the disk."""

    files: int = 0
    size: int = 0

    def __add__(self, other: "Freed") -> "Freed":
        return Freed(self.files + other.files, self.size + other.size)


def blob_name(digest: str) -> str:
    """Return the name of a digest's blob. Raises ValueError for text that is no digest."""
    match = _DIGEST.fullmatch(digest)
    if match is None:
        raise ValueError(f"{digest[:80]!r} is not a digest")
    return match[1]


class Store:
    """Holds each content once. Threads and processes may share it, since a blob appears only whole.

    No blob is taken on trust: it is hashed when it is read, and before it stands in for new content.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unflushed: set[str] = set()

    def path(self, digest: str) -> str:
        """Return where the blob of a digest lies, if the store has it."""
        return f"{self.folder}/{blob_name(digest)}"

    def entry(self, digest: str, size: int) -> Entry:
        """Return a plain file whose content is a blob."""
        return Entry("file", digest, size, PLAIN_MODE, self.path(digest))

    def holds(self, digest: str) -> bool:
        """Whether the blob is there, and undamaged."""
        try:
            return os.path.isfile(self.path(digest)) and Entry.at(self.path(digest)).digest == digest
        except OSError:
            return False

    def keep(self, chunks: Iterable[bytes]) -> Entry:
        """Store a stream of content, and return it as a plain file."""
        hasher = blake3()
        with self._draft() as draft:
            with open_privately(draft) as file:
                for chunk in chunks:
                    hasher.update(chunk)
                    file.write(chunk)
                size = file.tell()
            digest = f"blake3:{hasher.hexdigest()}"
            if not self.holds(digest):
                self._install(draft, digest)
        return self.entry(digest, size)

    def add(self, entry: Entry) -> Entry:
        """Store an entry's content, and return the same entry with the store as its source."""
        if not self.holds(entry.digest):
            self.keep(entry.chunks())
        return replace(entry, source=self.path(entry.digest), offset=0)

    def add_all(self, tree: Tree) -> dict[str, Entry]:
        """Store every entry of a tree."""
        return {path: self.add(entry) for path, entry in tree.items()}

    def share_from(self, other: "Store", digest: str) -> bool:
        """Get a blob from another store, if this one lacks it. Returns False if neither holds it.

        On one file system the blob gets a second name, so its bytes still lie on the disk once.
        """
        if self.holds(digest):
            return True
        if not other.holds(digest):
            return False
        source = other.path(digest)
        with self._draft() as draft:
            try:
                os.link(source, draft)
            except OSError:
                self.keep(other.entry(digest, os.path.getsize(source)).chunks())
            else:
                self._install(draft, digest)
        return True

    def flush(self, digests: Iterable[str]) -> None:
        """Make sure that these blobs survive a crash of the machine."""
        waiting = {digest for digest in digests if digest in self._unflushed}
        if not waiting:
            return
        paths = [self.path(digest) for digest in waiting]
        if len(paths) > _FLUSHES_AT_ONCE:  # a file system commits flushes that arrive together as one
            with ThreadPoolExecutor(_FLUSHES_AT_ONCE, "flush") as pool:
                list(pool.map(flush_to_disk, paths))
        else:
            for path in paths:
                flush_to_disk(path)
        flush_to_disk(self.folder)
        self._unflushed -= waiting

    def remove_all_but(self, needed: Collection[str]) -> Freed:
        """Remove every other blob, and the drafts of killed runs."""
        kept = {blob_name(digest) for digest in needed}
        freed = Freed()
        for name in self._names():
            if name in kept:
                continue
            with suppress(FileNotFoundError):
                status = os.lstat(self.folder / name)
                os.unlink(self.folder / name)
                is_last_name = status.st_nlink == 1
                freed += Freed(1, status.st_size if is_last_name else 0)
        return freed

    def digests(self) -> set[str]:
        """Return the digest of every blob that is there."""
        return {f"blake3:{name}" for name in self._names() if not name.startswith(".")}

    def _names(self) -> list[str]:
        if not self.folder.is_dir():
            return []
        return [name for name in os.listdir(self.folder) if _BLOB_OR_DRAFT.fullmatch(name)]

    def _install(self, draft: Path, digest: str) -> None:
        self._unflushed.add(digest)
        draft.replace(self.path(digest))

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """Yield a free name in the store. Whatever is left under that name is removed."""
        if not self.folder.is_dir():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        draft = self.folder / f".{secrets.token_hex(8)}.tmp"
        try:
            yield draft
        except OSError as cause:
            if cause.filename in (None, str(draft)):
                cause.filename = str(self.folder)
            raise
        finally:
            draft.unlink(missing_ok=True)
