"""Putting files in place, whatever an earlier command left in their way."""

import os
import stat
import zlib

from . import folders, wire

# What the host laid must be within reach, so the folders above it get at least these bits.
READ_AND_ENTER = stat.S_IRUSR | stat.S_IXUSR


class Laid:
    """How an entry looked when it was laid. Only what differs from this needs to travel back."""

    __slots__ = ("checksum", "mode", "mtime_ns", "size")

    def __init__(self, mode: int, mtime_ns: int, size: int = 0, checksum: int = 0) -> None:
        self.mode = mode
        self.mtime_ns = mtime_ns
        self.size = size
        self.checksum = checksum


laid: dict[bytes, Laid] = {}
implied: dict[bytes, Laid] = {}  # the folders that were made only because something lies in them


def put(root: bytes, path: bytes, kind: str, mode: int, rank: int | None, size: int, data: bytes) -> None:
    """Create one file, symlink or folder. Content beyond `data` follows in `more` messages.

    Its time is `rank` seconds after the epoch of laid files. With no rank, it is the present.
    """
    target = root + b"/" + path
    is_dated = rank is not None
    seconds = wire.LAID_EPOCH + (rank or 0)
    _make_folder(root, parent(target), is_dated)
    if kind == "dir":
        _make_folder(root, target, is_dated)
        folders.final_modes[target] = mode
        if is_dated:
            folders.final_times[target] = seconds
        laid[target] = Laid(stat.S_IFDIR | mode, seconds * 10**9)
        return
    _delete(target)
    if kind == "link":
        os.symlink(data, target)
        checksum = zlib.crc32(data)
    else:
        checksum = _write_file(target, mode, size, data)
    if is_dated:
        os.utime(target, (seconds, seconds), follow_symlinks=False)
    info = os.lstat(target)
    laid[target] = Laid(info.st_mode, info.st_mtime_ns, info.st_size, checksum)


def remove(root: bytes, path: bytes) -> None:
    """Remove a path below `root`, if it is there. Symlinks on the way are not followed."""
    reached = root
    for name in path.split(b"/"):
        if not folders.is_folder(reached):
            return
        folders.unlock(reached)
        reached += b"/" + name
    _delete(reached)


def clear(root: bytes) -> None:
    """Empty a folder."""
    _make_folder(root, root, False)
    for name in os.listdir(root):
        _delete(root + b"/" + name)


def parent(path: bytes) -> bytes:
    """Return the folder that holds a path."""
    return path.rpartition(b"/")[0]


def _write_file(target: bytes, mode: int, size: int, first_chunk: bytes) -> int:
    """Write a new file from the host's chunks, and return the checksum of its content."""
    descriptor = os.open(target, os.O_WRONLY | os.O_CREAT, 0o600)
    os.fchmod(descriptor, mode)  # the umask would take bits from a mode that is given to `open`
    checksum = zlib.crc32(first_chunk)
    with open(descriptor, "wb") as file:
        written = file.write(first_chunk)
        while written < size:
            _, chunk = wire.receive()  # a `more` message
            checksum = zlib.crc32(chunk, checksum)
            written += file.write(chunk)
    return checksum


def _make_folder(root: bytes, folder: bytes, is_dated: bool) -> None:
    """Make sure that a folder and those above it are real and open. Below `root`, modes are kept."""
    if folder != root and folder not in folders.final_modes:
        _make_folder(root, parent(folder), is_dated)
    if folder not in folders.final_modes and not folders.is_folder(folder):
        _delete(folder)
        os.mkdir(folder, folders.USUAL_MODE)
        implied[folder] = Laid(stat.S_IFDIR | folders.USUAL_MODE, wire.LAID_EPOCH * 10**9)
        if is_dated:
            folders.final_times[folder] = wire.LAID_EPOCH
    folders.unlock(folder)
    if folder == root:
        folders.final_modes[root] = folders.USUAL_MODE
    elif not is_dated:
        _let_in(root, folder)


def _let_in(root: bytes, folder: bytes) -> None:
    """Leave a folder and those above it readable, since a check must reach the files that judge it."""
    while folder != root:
        folders.final_modes[folder] |= READ_AND_ENTER
        folder = parent(folder)


def _delete(path: bytes) -> None:
    if folders.is_folder(path):
        folders.forget(path)
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _delete(path + b"/" + name)
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)
