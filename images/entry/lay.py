"""Putting files in place, whatever an earlier command left in their way."""

import os
import stat
import zlib

from . import clock, wire


class Laid:
    """How an entry looked when it was laid. Only what differs from this needs to travel back."""

    __slots__ = ("checksum", "mode", "mtime_ns", "size")

    def __init__(self, info: os.stat_result, checksum: int) -> None:
        self.mode = info.st_mode
        self.size = info.st_size
        self.mtime_ns = info.st_mtime_ns
        self.checksum = checksum


laid: dict[bytes, Laid] = {}
# These folders are known to be real and writable. Running any command makes that knowledge stale.
sound_folders: set[bytes] = set()


def put(root: bytes, path: bytes, kind: str, executable: bool, size: int, data: bytes) -> None:
    """Create one file, symlink or folder. Content beyond `data` follows in `more` messages."""
    target = root + b"/" + path
    checksum = zlib.crc32(data)
    if kind == "dir":
        _make_folder(root, target)
    else:
        _make_folder(root, parent(target))
        _delete(target)
        if kind == "link":
            os.symlink(data, target)
        else:
            checksum = _write_file(target, executable, size, data)
    info = os.lstat(target)
    laid[target] = Laid(info, checksum)
    clock.note_laid(info.st_mtime_ns)


def remove(root: bytes, path: bytes) -> None:
    """Remove a path below `root`, if it is there. Symlinks on the way are not followed."""
    reached = root
    for name in path.split(b"/"):
        if not _is_folder(reached):
            return
        os.chmod(reached, 0o755)
        reached += b"/" + name
    _delete(reached)


def clear(root: bytes) -> None:
    """Empty a folder."""
    _make_folder(root, root)
    for name in os.listdir(root):
        _delete(root + b"/" + name)


def parent(path: bytes) -> bytes:
    """Return the folder that holds a path."""
    return path.rpartition(b"/")[0]


def _write_file(target: bytes, executable: bool, size: int, first_chunk: bytes) -> int:
    """Write a new file from the host's chunks, and return the checksum of its content."""
    mode = 0o644
    if executable:
        mode = 0o755
    descriptor = os.open(target, os.O_WRONLY | os.O_CREAT, mode)
    checksum = zlib.crc32(first_chunk)
    with open(descriptor, "wb") as file:
        written = file.write(first_chunk)
        while written < size:
            _, chunk = wire.receive()  # a `more` message
            checksum = zlib.crc32(chunk, checksum)
            written += file.write(chunk)
    return checksum


def _is_folder(path: bytes) -> bool:
    """Tell whether a real folder, not a link to one, is at `path`."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except FileNotFoundError:
        return False


def _make_folder(root: bytes, folder: bytes) -> None:
    if folder in sound_folders:
        return
    if folder != root:
        _make_folder(root, parent(folder))
    if _is_folder(folder):
        os.chmod(folder, 0o755)
    else:
        _delete(folder)
        os.mkdir(folder)
    sound_folders.add(folder)


def _delete(path: bytes) -> None:
    if _is_folder(path):
        sound_folders.clear()
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _delete(path + b"/" + name)
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)
