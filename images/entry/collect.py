"""Sending files back to the host: only what differs from what was laid."""

import os
import stat
import zlib

from . import lay, wire
from .walk import Selection, TooLarge, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PERMISSION_BITS = 0o777


def send_changes(
    root: bytes,
    dropped: frozenset[bytes],
    kept: frozenset[bytes],
    max_files: int,
    max_bytes: int,
    max_path: int,
) -> None:
    """Send every entry that was added, changed or deleted. Limits are checked before anything is read."""
    selection = Selection(root, dropped, kept)
    try:
        found = _within_limits(walk(selection, max_path), max_files, max_bytes)
    except TooLarge as limit:
        wire.send(wire.LIMIT, str(limit).encode())
        return
    for path in lay.laid:
        if path.startswith(root + b"/") and path not in found and not selection.has_dropped_name(path):
            _announce(wire.MARK_DELETED, _relative(root, path))
    for path, info in found.items():
        _send_if_changed(root, path, info)
    wire.send(wire.DONE)


def send_paths(root: bytes, dropped: frozenset[bytes], max_path: int) -> None:
    """Send the path of every file, symlink and empty folder below `root`."""
    for path, info in walk(Selection(root, dropped, frozenset()), max_path):
        if not stat.S_ISDIR(info.st_mode) or not os.listdir(path):
            wire.send(wire.PATH, _relative(root, path), flush=False)
    wire.send(wire.DONE)


def send_file(path: bytes, max_bytes: int) -> None:
    """Send one plain file, if it is there and small enough."""
    try:
        info = os.lstat(path)
    except OSError:
        wire.send(wire.DONE)
        return
    if info.st_size > max_bytes:
        wire.send(wire.LIMIT, f"more than {max_bytes:,} bytes".encode())
        return
    if stat.S_ISREG(info.st_mode):
        _announce(wire.MARK_FILE, b"file", info.st_size, info.st_mode)
        _send_content(path)
    wire.send(wire.DONE)


def _within_limits(
    entries: "Iterator[tuple[bytes, os.stat_result]]", max_files: int, max_bytes: int
) -> dict[bytes, os.stat_result]:
    found = {}
    file_count = 0
    total_bytes = 0
    for path, info in entries:
        found[path] = info
        if not stat.S_ISDIR(info.st_mode):
            file_count += 1
            total_bytes += info.st_size
        if file_count > max_files:
            raise TooLarge(f"more than {max_files:,} files")
        if total_bytes > max_bytes:
            raise TooLarge(f"more than {max_bytes:,} bytes")
    return found


def _send_if_changed(root: bytes, path: bytes, info: os.stat_result) -> None:
    before = lay.laid.get(path) or lay.implied.get(path)
    written_ns = None
    if before is None or _was_written(path, before, info):
        written_ns = info.st_mtime_ns - wire.LAID_EPOCH * 10**9
    elif before.mode & PERMISSION_BITS == info.st_mode & PERMISSION_BITS:
        return
    name = _relative(root, path)
    if stat.S_ISDIR(info.st_mode):
        _announce(wire.MARK_FOLDER, name, 0, info.st_mode, written_ns)
    elif stat.S_ISLNK(info.st_mode):
        target = os.readlink(path)
        if (target + b"/").startswith(root + b"/"):  # the workspace is elsewhere in the next container
            target = os.path.relpath(target, os.path.dirname(path))
        _announce(wire.MARK_LINK, name, len(target), info.st_mode, written_ns)
        wire.send(wire.DATA, target, flush=False)
    else:
        _announce(wire.MARK_FILE, name, info.st_size, info.st_mode, written_ns)
        _send_content(path)


def _was_written(path: bytes, before: lay.Laid, info: os.stat_result) -> bool:
    if stat.S_IFMT(before.mode) != stat.S_IFMT(info.st_mode) or before.mtime_ns != info.st_mtime_ns:
        return True
    if stat.S_ISDIR(info.st_mode):
        return False
    if before.size != info.st_size:
        return True
    if stat.S_ISLNK(info.st_mode):
        return zlib.crc32(os.readlink(path)) != before.checksum
    # The time alone would miss writes through mmap, so a file that looks untouched is read too.
    return _checksum(path) != before.checksum


def _announce(mark: bytes, name: bytes, size: int = 0, mode: int = 0, written_ns: int | None = None) -> None:
    fields = (
        mark,
        wire.number(size),
        wire.number(mode & PERMISSION_BITS, 2),
        wire.number(written_ns is not None, 1),
        wire.number(written_ns or 0, 16),  # a command can date a file further away than 8 bytes reach
        name,
    )
    wire.send(wire.ENTRY, b"".join(fields), flush=False)


def _relative(root: bytes, path: bytes) -> bytes:
    return path[len(root) + 1 :]


def _send_content(path: bytes) -> None:
    for chunk in _chunks(path):
        wire.send(wire.DATA, chunk, flush=False)


def _checksum(path: bytes) -> int:
    checksum = 0
    for chunk in _chunks(path):
        checksum = zlib.crc32(chunk, checksum)
    return checksum


def _chunks(path: bytes) -> "Iterator[bytes]":
    if not os.access(path, os.R_OK):
        os.chmod(path, os.lstat(path).st_mode | stat.S_IRUSR)
    with open(path, "rb", buffering=0) as file:
        yield from iter(lambda: file.read(wire.CHUNK), b"")
