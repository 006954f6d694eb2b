"""Sending files back to the host: only what differs from what was laid."""

import os
import stat
import zlib

from . import clock, lay, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A new folder that holds one of these was made by a tool for itself: a cache, a virtual environment, or
# the node_modules of npm, Yarn or pnpm.
SCRATCH_MARKERS = (b"CACHEDIR.TAG", b"pyvenv.cfg")
NODE_MARKERS = (b".package-lock.json", b".yarn-integrity", b".yarn-state.yml", b".modules.yaml")
MAX_FOLDERS = 100_000
PERMISSION_BITS = 0o777


class TooLarge(Exception):
    """The tree is past one of the limits."""


def send_changes(
    root: bytes, dropped: frozenset[bytes], max_files: int, max_bytes: int, max_path: int
) -> None:
    """Send every entry that was added, changed or deleted. Limits are checked before anything is read."""
    try:
        found = _within_limits(_walk(root, dropped, max_path), max_files, max_bytes)
    except TooLarge as limit:
        wire.send(wire.LIMIT, str(limit).encode())
        return
    for path in lay.laid:
        if path.startswith(root + b"/") and path not in found:
            _announce(wire.MARK_DELETED, _relative(root, path))
    for path, info in found.items():
        _send_if_changed(root, path, info)
    wire.send(wire.DONE)


def send_paths(root: bytes, dropped: frozenset[bytes], max_path: int) -> None:
    """Send the path of everything that is below `root`."""
    for path, _ in _walk(root, dropped, max_path):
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
    total_bytes = 0
    for path, info in entries:
        found[path] = info
        if not stat.S_ISDIR(info.st_mode):
            total_bytes += info.st_size
        if len(found) > max_files:
            raise TooLarge(f"more than {max_files:,} files")
        if total_bytes > max_bytes:
            raise TooLarge(f"more than {max_bytes:,} bytes")
    return found


def _walk(root: bytes, dropped: frozenset[bytes], max_path: int) -> "Iterator[tuple[bytes, os.stat_result]]":
    """Yield files, symlinks and empty folders. Sockets, pipes and devices are passed over."""
    laid_folders = _laid_folders()
    pending = [root]
    folder_count = 0
    while pending:
        folder = pending.pop()
        folder_count += 1
        if folder_count > MAX_FOLDERS:
            raise TooLarge(f"more than {MAX_FOLDERS:,} folders")
        info_as_left = os.lstat(folder)
        os.chmod(folder, 0o755)  # the command may have locked it
        if folder != root and folder not in laid_folders and _is_scratch(folder):
            continue
        is_empty = True
        for item in os.scandir(folder):
            if item.name in dropped:
                continue
            if len(item.path) - len(root) > max_path:
                raise TooLarge(f"a path longer than {max_path:,} bytes")
            is_empty = False
            if item.is_dir(follow_symlinks=False):
                pending.append(item.path)
            elif item.is_symlink() or item.is_file():
                yield item.path, item.stat(follow_symlinks=False)
        if is_empty and folder != root:
            yield folder, info_as_left


def _laid_folders() -> set[bytes]:
    """Return every folder above something that the host laid. No marker can hide one of these."""
    folders: set[bytes] = set()
    for path in lay.laid:
        folder = lay.parent(path)
        while folder and folder not in folders:
            folders.add(folder)
            folder = lay.parent(folder)
    return folders


def _is_scratch(folder: bytes) -> bool:
    markers: tuple[bytes, ...] = SCRATCH_MARKERS
    if folder.endswith(b"/node_modules"):
        markers += NODE_MARKERS
    return any(os.path.lexists(folder + b"/" + marker) for marker in markers)


def _send_if_changed(root: bytes, path: bytes, info: os.stat_result) -> None:
    name = _relative(root, path)
    written_ns = None
    if _was_written(path, info):
        written_ns = clock.since_command_start(info.st_mtime_ns)
    if stat.S_ISDIR(info.st_mode):
        _announce(wire.MARK_FOLDER, name, 0, info.st_mode, written_ns)
    elif stat.S_ISLNK(info.st_mode):
        target = os.readlink(path)
        if target.startswith(root + b"/"):  # the workspace is elsewhere in the next container
            target = os.path.relpath(target, os.path.dirname(path))
        _announce(wire.MARK_LINK, name, len(target), info.st_mode, written_ns)
        wire.send(wire.DATA, target, flush=False)
    elif written_ns is not None or _mode_changed(path, info):
        _announce(wire.MARK_FILE, name, info.st_size, info.st_mode, written_ns)
        _send_content(path)


def _was_written(path: bytes, info: os.stat_result) -> bool:
    before = lay.laid.get(path)
    if before is None or stat.S_IFMT(before.mode) != stat.S_IFMT(info.st_mode):
        return True
    if stat.S_ISDIR(info.st_mode):
        return False
    if before.size != info.st_size or before.mtime_ns != info.st_mtime_ns:
        return True
    if stat.S_ISLNK(info.st_mode):
        return zlib.crc32(os.readlink(path)) != before.checksum
    # The time alone would miss writes through mmap, so a file that looks untouched is read too.
    return _checksum(path) != before.checksum


def _mode_changed(path: bytes, info: os.stat_result) -> bool:
    return lay.laid[path].mode & PERMISSION_BITS != info.st_mode & PERMISSION_BITS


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
