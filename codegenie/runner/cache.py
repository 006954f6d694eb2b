"""The cache: one file per entry, holding a note and some artifacts. Anything wrong with it is a miss."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from codegenie.core.errors import CodegenieError
from codegenie.core.files import replacing
from codegenie.core.log import event, warn
from codegenie.core.tree import Entry, digest_of

UNUSED_FOR_S = 90 * 24 * 3600
_OURS = re.compile(r"[0-9a-f]{64}\.entry|\.[0-9a-f]{16}\.tmp")


class Cache:
    """With no folder it keeps nothing. An entry is: the header's digest, the header, then the files."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, key: str, into: Path | None = None) -> Any | None:
        """An entry's note, with its files copied `into` a folder."""
        if not self._folder or not (path := self._folder / _name(key)).exists():
            return None
        written: list[Path] = []
        try:
            with open(path, "rb") as file:
                digest, header, offset = file.readline(100), file.readline(2**22), file.tell()
            if digest.decode().strip() != digest_of(key.encode() + header):
                raise ValueError("its header is damaged")
            note, files = json.loads(header)
            for name, (size, content_digest) in files.items():
                written.append((into or Path()) / Path(name).name)
                with open(written[-1], "wb") as copy:
                    copy.writelines(Entry("file", content_digest, size, False, str(path), offset).chunks())
                offset += size
            if offset != path.stat().st_size:
                raise ValueError("it has the wrong size")
        except (OSError, ValueError, CodegenieError) as cause:
            event("cache.corrupt", entry=str(path), cause=str(cause))
            for partial in written:
                partial.unlink(missing_ok=True)
            return None
        with suppress(OSError):  # a cache may be read-only
            path.touch()
        return note

    def put(self, key: str, note: object, files: Iterable[Path] = ()) -> None:
        """Keep a note, and those of `files` that exist. Failing to is no reason to fail a run."""
        if not self._folder:
            return
        try:
            entries = {path.name: Entry.at(path) for path in files if path.exists()}
            listing = {name: [entry.size, entry.digest] for name, entry in entries.items()}
            header = json.dumps([note, listing]).encode() + b"\n"
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self._folder / _name(key)) as file:
                file.write(digest_of(key.encode() + header).encode() + b"\n" + header)
                for entry in entries.values():
                    file.writelines(entry.chunks())
        except OSError as cause:
            warn("cache.unwritable", f"Could not write to the cache in {self._folder}: {cause.strerror}.")

    def collect(self) -> int:
        """Remove entries, and drafts of killed runs, that were unused for 90 days. Returns their count."""
        if not self._folder or not self._folder.is_dir():
            return 0
        removed, cutoff = 0, time.time() - UNUSED_FOR_S
        for item in os.scandir(self._folder):
            with suppress(OSError):
                if _OURS.fullmatch(item.name) and item.stat().st_mtime < cutoff:
                    os.unlink(item)
                    removed += 1
        return removed


def _name(key: str) -> str:
    return f"{key.removeprefix('blake3:')}.entry"
