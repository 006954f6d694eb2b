"""Reading a folder of an image as a tree. The container is never started, and nothing is unpacked."""

import io
import posixpath
import tarfile
import threading
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import docker

from codegenie.core.tree import CHUNK, MAX_BYTES, MAX_FILES, Entry, raw
from codegenie.sandbox import owners
from codegenie.sandbox.channel import Cancelled
from codegenie.sandbox.engine import engine_call
from codegenie.sandbox.returned import MAX_FOLDERS, MAX_PATH_BYTES, Keep, TooLarge

_PERMISSION_BITS = 0o777


def read_folder(
    api: docker.APIClient,
    image: str,
    folder: str,
    keep: Keep,
    dropped: Collection[str],
    stop: threading.Event,
) -> dict[str, Entry]:
    """Return what an image holds below `folder`, if anything, less the names in `dropped`.

    Each entry is ranked by its modification time. Raises TooLarge past the limits of a workspace.
    """
    with engine_call(f"reading {folder} of an image"), owners.never_started(api, image) as container:
        try:
            chunks, _ = api.get_archive(container, f"{folder}/.", chunk_size=CHUNK)
        except docker.errors.APIError as error:
            if error.status_code == 404 or "not a directory" in str(error.explanation):
                return {}
            raise
        with tarfile.open(fileobj=io.BufferedReader(_Stream(chunks, stop), CHUNK), mode="r|") as tar:
            return _ranked(_entries(tar, keep, frozenset(dropped)))


class _Stream(io.RawIOBase):
    """The engine's chunks as a file that can be read once."""

    def __init__(self, chunks: Iterator[bytes], stop: threading.Event) -> None:
        self._chunks = chunks
        self._stop = stop
        self._waiting = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._stop.is_set():
            raise Cancelled
        if not self._waiting:
            self._waiting = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._waiting))
        buffer[:size] = self._waiting[:size]
        self._waiting = self._waiting[size:]
        return size


def _entries(tar: tarfile.TarFile, keep: Keep, dropped: frozenset[str]) -> dict[str, Entry]:
    """Read each member. `Entry.written` holds its time in seconds."""
    tree: dict[str, Entry] = {}
    file_count = 0
    total_bytes = 0
    for member in tar:
        path = posixpath.normpath(member.name)
        if path == "." or not dropped.isdisjoint(path.split("/")):
            continue
        file_count += not member.isdir()
        total_bytes += member.size
        if file_count > MAX_FILES or len(tree) - file_count >= MAX_FOLDERS or total_bytes > MAX_BYTES:
            raise TooLarge(f"more than {MAX_FILES:,} files, as many folders, or {MAX_BYTES // 2**30} GiB")
        if len(raw(path)) >= MAX_PATH_BYTES:
            raise TooLarge(f"a path longer than {MAX_PATH_BYTES:,} bytes")
        entry = _entry(tar, member, tree, keep)
        if entry is not None:
            tree[path] = replace(entry, written=int(member.mtime))
    return tree


def _entry(
    tar: tarfile.TarFile, member: tarfile.TarInfo, earlier: dict[str, Entry], keep: Keep
) -> Entry | None:
    """Return a member as an entry, or None for a device, a pipe or a socket."""
    mode = member.mode & _PERMISSION_BITS
    if member.issym():
        return Entry.of(raw(member.linkname), "link")
    if member.islnk():
        return earlier.get(posixpath.normpath(member.linkname))
    if member.isdir():
        return replace(Entry.of(b"", "dir"), mode=mode)
    content = tar.extractfile(member)
    if content is None:
        return None
    return replace(keep(iter(partial(content.read, CHUNK), b"")), mode=mode)


def _ranked(tree: dict[str, Entry]) -> dict[str, Entry]:
    times = sorted({entry.written or 0 for entry in tree.values()})
    ranks = {time: rank for rank, time in enumerate(times)}
    return {path: replace(entry, written=ranks[entry.written or 0]) for path, entry in tree.items()}
