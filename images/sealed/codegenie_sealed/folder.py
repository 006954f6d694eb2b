"""Keeping $SHARED_DIR the same in both containers, so that a test can hand over a temporary folder."""

from __future__ import annotations

import json
import os
import shutil
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress

from .streams import Malformed

MAX_FILE_BYTES = 16 * 2**20
MAX_ENTRIES = 10_000
# A file system's clock ticks coarsely, so a file that is younger than this may change with no new time.
_SETTLED_NS = 50_000_000


class SharedFolder:
    """One side's copy. The judge takes no symlink from the subject, and no executable file."""

    def __init__(self, root: str, *, trusts_the_other: bool) -> None:
        self._root = os.path.realpath(root)
        self._trusts_the_other = trusts_the_other
        self._known: dict[str, tuple[object, ...]] = {}  # each path's kind, mode and checksum
        self._stamps: dict[str, tuple[int, ...]] = {}  # of the files that need not be read again
        self._at_rest: list[tuple[str, tuple[int, ...]]] = []  # each full path's stamp, if all were settled

    def changes(self) -> Iterator[bytes]:
        """Yield a payload for each path that has changed here since the other side heard of it."""
        if self._is_at_rest():
            return
        started_ns = time.time_ns()
        statuses = {}
        with suppress(OSError):
            statuses[self._root] = os.lstat(self._root)
        found = dict(self._walk(""))
        statuses.update({os.path.join(self._root, path): status for path, status in found.items()})
        self._at_rest = []
        if all(started_ns - status.st_ctime_ns > _SETTLED_NS for status in statuses.values()):
            self._at_rest = [(path, _stamp_of(status)) for path, status in statuses.items()]
        for path in [path for path in self._known if path not in found]:
            self._forget(path)
            yield _payload(path, "gone", 0, b"")
        for path, status in found.items():
            with suppress(OSError):  # it may go at any moment
                yield from self._change_of(path, status)

    def apply(self, payload: bytes) -> None:
        """Make one change of the other side's."""
        path, kind, mode, content = _parse(payload)
        target = os.path.join(self._root, path)
        if len(self._known) >= MAX_ENTRIES and kind != "gone" and path not in self._known:
            raise Malformed(f"more than {MAX_ENTRIES:,} shared files")
        if os.path.realpath(os.path.dirname(target)) != os.path.dirname(target):
            return  # A symlink on the way could lead anywhere.
        if not self._trusts_the_other:
            mode = mode & 0o666 | 0o600 if kind == "file" else mode | 0o700
            kind = "gone" if kind == "link" else kind
        self._forget(path)
        with suppress(OSError):  # its folder may have gone meanwhile
            _make(target, kind, mode, content)
            if kind != "gone":
                self._known[path] = (kind, stat.S_IMODE(os.lstat(target).st_mode), zlib.crc32(content))

    def _is_at_rest(self) -> bool:
        """This runs before every packet. A new or lost path changes its folder's stamp, so none is listed."""
        try:
            unchanged = all(_stamp_of(os.lstat(path)) == stamp for path, stamp in self._at_rest)
        except OSError:
            return False
        return unchanged and bool(self._at_rest)

    def _walk(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        with suppress(OSError), os.scandir(os.path.join(self._root, folder)) as entries:
            for entry in list(entries):
                path = os.path.join(folder, entry.name)
                with suppress(OSError):
                    yield path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        yield from self._walk(path)

    def _change_of(self, path: str, status: os.stat_result) -> Iterator[bytes]:
        stamp = _stamp_of(status)
        if self._stamps.get(path) == stamp:
            return
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        source = os.path.join(self._root, path)
        if stat.S_ISDIR(status.st_mode):
            kind, content = "folder", b""
        elif stat.S_ISLNK(status.st_mode):
            kind, content = "link", os.fsencode(os.readlink(source))
        elif stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            with open(source, "rb") as file:
                kind, content = "file", file.read(MAX_FILE_BYTES)
        else:
            return
        if is_settled:
            self._stamps[path] = stamp
        mode = stat.S_IMODE(status.st_mode)
        state = (kind, mode, zlib.crc32(content))
        if self._known.get(path) != state:
            self._known[path] = state
            yield _payload(path, kind, mode, content)

    def _forget(self, path: str) -> None:
        self._known.pop(path, None)
        self._stamps.pop(path, None)


def _stamp_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_ctime_ns


def _payload(path: str, kind: str, mode: int, content: bytes) -> bytes:
    return json.dumps([path, kind, mode]).encode() + b"\n" + content


def _parse(payload: bytes) -> tuple[str, str, int, bytes]:
    heading, _, content = payload.partition(b"\n")
    try:
        path, kind, mode = json.loads(heading)
        is_inside = {"", ".", ".."}.isdisjoint(path.split("/")) and b"\0" not in os.fsencode(path)
        is_valid = is_inside and kind in ("file", "folder", "link", "gone") and type(mode) is int
    except (ValueError, TypeError, AttributeError, RecursionError):
        is_valid = False
    if not is_valid or len(path) > 1024:
        raise Malformed("a malformed shared file")
    return path, kind, mode & 0o777, content


def _make(target: str, kind: str, mode: int, content: bytes) -> None:
    """A file or a folder that is there stays the same one, since a program may hold it open."""
    is_link = os.path.islink(target)
    if os.path.isdir(target) and not is_link:
        if kind != "folder":
            shutil.rmtree(target)
    elif os.path.lexists(target) and (is_link or kind != "file" or not os.path.isfile(target)):
        os.unlink(target)
    if kind == "link":
        os.symlink(content, target)
    elif kind == "folder":
        os.makedirs(target, exist_ok=True)
        os.chmod(target, mode)
    elif kind == "file":
        with suppress(FileNotFoundError):
            os.chmod(target, 0o600)
        with open(target, "wb") as file:
            file.write(content)
        os.chmod(target, mode)
