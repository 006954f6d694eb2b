"""The cache: small entries that name artifacts by digest. Anything wrong with it is a miss.

The bytes are the store's. The cache holds a second name for each blob that it needs, so they lie on the
disk once, and the cache still serves a run that has another --out.
"""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codegenie.core import versions
from codegenie.core.digests import value_digest
from codegenie.core.files import replacing
from codegenie.core.log import event, warn
from codegenie.core.store import Freed, Store, blob_name
from codegenie.core.tree import Entry, Tree, digest_of
from codegenie.evidence.aggregate import compute_bounds

UNUSED_FOR_S = 90 * 24 * 3600
_ENTRY_OR_DRAFT = re.compile(r"[0-9a-f]{64}\.entry|\.[0-9a-f]{16}\.tmp")
_MAX_ENTRY_BYTES = 32 * 2**20


def answer_key(solve_key: str, repeat: int) -> str:
    """Return the key under which one repeat's answer is kept."""
    return value_digest(["answer", solve_key, repeat])


@dataclass(frozen=True)
class Hit:
    """What an entry held: a note of plain data, and artifacts, which are now in the run's store."""

    note: Any
    artifacts: dict[str, Entry]


class Cache:
    """An entry is a checksum, then one line of JSON. With no folder, the cache keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, key: str, store: Store | None = None) -> Hit | None:
        """Return an entry, and see to it that `store` holds all the blobs that it needs."""
        if self._folder is None:
            return None
        path = self._folder / f"{blob_name(key)}.entry"
        if not path.exists():
            return None
        store = store or _blobs_in(self._folder)
        try:
            content = _read_entry(path)
            for digest in content["blobs"]:
                if not store.share_from(_blobs_in(self._folder), digest):
                    raise ValueError(f"its blob {digest} is missing or damaged")
        except (OSError, ValueError) as cause:
            event("cache.corrupt", entry=str(path), cause=str(cause))
            return None
        with suppress(OSError):  # a cache may be read-only
            path.touch()
        artifacts = {name: store.entry(digest, size) for name, (digest, size) in content["artifacts"].items()}
        return Hit(content["note"], artifacts)

    def put(
        self,
        key: str,
        note: object,
        store: Store | None = None,
        artifacts: Tree | None = None,
        files: Iterable[Entry] = (),
    ) -> None:
        """Keep a note, artifacts that are in `store`, and the files that those name. It may fail quietly."""
        if self._folder is None:
            return
        artifacts = artifacts or {}
        blobs = sorted({entry.digest for entry in (*artifacts.values(), *files)})
        listing = {name: [entry.digest, entry.size] for name, entry in artifacts.items()}
        text = json.dumps({"note": note, "artifacts": listing, "blobs": blobs}).encode()
        path = self._folder / f"{blob_name(key)}.entry"
        own_blobs = _blobs_in(self._folder)
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            for digest in blobs:
                own_blobs.share_from(store or own_blobs, digest)
            with replacing(path) as file:
                file.write(_checksum(path, text) + b"\n" + text)
        except OSError as cause:
            warn("cache.unwritable", f"Could not write to the cache in {self._folder}: {cause.strerror}.")

    def forget_execution(self, key: str, execution_id: str) -> None:
        """Remove an answer if it is that execution's, so that the next run executes the SUT again."""
        hit = self.get(key)
        if self._folder and hit and hit.note["id"] == execution_id:
            (self._folder / f"{blob_name(key)}.entry").unlink(missing_ok=True)

    def bounds(self, scores: Sequence[float], seed: int) -> tuple[float, float]:
        """Return a run's two bounds. They are kept, so that a cached run never imports scipy."""
        key = value_digest(["bounds", versions.STATISTICS, list(scores), seed])
        hit = self.get(key)
        if hit:
            bootstrap_bound, safe_bound = hit.note
            return bootstrap_bound, safe_bound
        both = compute_bounds(scores, seed)
        self.put(key, both)
        return both

    def remove_unused(self) -> Freed:
        """Remove the entries, and the drafts of killed runs, that were unused for 90 days."""
        cutoff = time.time() - UNUSED_FOR_S
        return self._remove(lambda path: path.stat().st_mtime < cutoff)

    def remove_needing(self, digests: Collection[str]) -> Freed:
        """Remove the entries that need any of these blobs, since they would keep the bytes on the disk."""
        if not digests:
            return Freed()
        return self._remove(lambda path: any(digest in digests for digest in _blobs_needed_by(path)))

    def _remove(self, is_unwanted: Callable[[Path], bool]) -> Freed:
        """Remove some entries, and the blobs that no other needs. The count is of the entries."""
        if self._folder is None or not self._folder.is_dir():
            return Freed()
        paths = [self._folder / name for name in os.listdir(self._folder) if _ENTRY_OR_DRAFT.fullmatch(name)]
        removed = 0
        for path in paths:
            with suppress(OSError):
                if is_unwanted(path):
                    path.unlink()
                    removed += 1
        if removed == 0:
            return Freed()
        needed = {digest for path in paths for digest in _blobs_needed_by(path)}
        return Freed(removed, _blobs_in(self._folder).remove_all_but(needed).size)


def _blobs_in(cache_folder: Path) -> Store:
    return Store(cache_folder / "blobs")


def _checksum(path: Path, text: bytes) -> bytes:
    """The checksum covers the entry's name, so that one entry cannot pass for another."""
    return digest_of(path.name.encode() + text).encode()


def _read_entry(path: Path) -> Any:
    with open(path, "rb") as file:
        checksum, _, text = file.read(_MAX_ENTRY_BYTES).partition(b"\n")
    if checksum != _checksum(path, text):
        raise ValueError("it does not match its checksum")
    return json.loads(text)


def _blobs_needed_by(path: Path) -> list[str]:
    try:
        return list(_read_entry(path)["blobs"])
    except (OSError, ValueError):
        return []
