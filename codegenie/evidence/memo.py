"""What this user has already verified of a chain, so that unchanged files need not be hashed again.

The memo lies in the user's cache and never in the chain's folder. Whoever hands over that folder has no
say in it. A file counts as unchanged while its inode, size and two times are the same. One of those, the
time of the last change, cannot be set back by writing to the file.
"""

import marshal
import os
import stat
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path

from codegenie.core.digests import value_digest
from codegenie.core.files import replacing
from codegenie.core.tree import Entry, digest_of, raw
from codegenie.evidence.links import Link
from codegenie.sandbox.assets import user_cache

UNUSED_FOR_S = 90 * 24 * 3600
# Clocks of file systems tick coarsely, so a file can change again without a new time. Until its last
# change is this old, it is hashed each time. Some file systems keep only whole or even seconds.
SETTLED_AFTER_NS = 50_000_000
SETTLED_AFTER_WHOLE_SECONDS_NS = 2_000_000_000

_VERSION = 1  # raise it when verification becomes stricter, so that every chain is verified afresh
_STAMP = struct.Struct("QQqqq")
_UNSETTLED = b""


class Memo:
    """The records that were verified, and the digest of each file that this took. Paths are relative."""

    def __init__(self, folder: Path) -> None:
        self.links: dict[str, Link] = {}
        self._folder = folder
        self._root = f"{folder}/"
        self._files: dict[str, tuple[bytes, str]] = {}  # each path's stamp and digest
        self._digests_by_stamp: dict[bytes, str] = {}
        self._has_news = False

    def digest(self, path: str) -> str | None:
        """Return the digest of a file, or of the symlinks in a folder; None if neither is there.

        A file with several names is hashed once.
        """
        if path in self._files:
            return self._files[path][1]
        try:
            status = os.stat(self._root + path)
        except PermissionError:  # this says nothing of whether the file was altered
            raise
        except (OSError, ValueError):
            return None
        stamp = _stamp(status)
        is_settled = _is_settled(status)  # asked before the file is read
        digest = self._digests_by_stamp.get(stamp) or _hash(self._root + path, status)
        if digest is not None:
            self._digests_by_stamp[stamp] = digest
            self._files[path] = (stamp if is_settled else _UNSETTLED, digest)
            self._has_news = True
        return digest

    def load(self) -> None:
        """Take up the saved memo. Its records stand only if every file still has the digest that it had."""
        links, self._files = self._read()
        suspects = self._restamped()
        digests_then = {path: self._files.pop(path)[1] for path in suspects}
        if all(self.digest(path) == digest for path, digest in digests_then.items()):
            self.links = {link.name: link for link in links}
        else:
            self._has_news = True

    def save(self) -> None:
        """Keep the memo for later commands. Failing to is no reason to fail this one."""
        if not self._has_news:
            return
        self._has_news = False
        content = marshal.dumps(([tuple(link) for link in self.links.values()], self._files))
        path = self._path()
        with suppress(OSError):
            if not path.exists():
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                _remove_unused(path.parent)
            with replacing(path) as file:
                file.write(digest_of(content).encode() + b"\n")
                file.write(content)

    def discard(self) -> None:
        """Remove the saved memo, so that no later command relies on it."""
        with suppress(OSError):
            self._path().unlink()

    def _read(self) -> tuple[list[Link], dict[str, tuple[bytes, str]]]:
        try:
            checksum, _, content = self._path().read_bytes().partition(b"\n")
        except OSError:
            return [], {}
        if checksum != digest_of(content).encode():
            return [], {}
        rows, files = marshal.loads(content)
        return [Link(*row) for row in rows], files

    def _restamped(self) -> list[str]:
        """Return the paths whose stamps are not the remembered ones. A long chain spends its time here."""
        if not self._files:
            return []
        paths = []
        root = os.open(self._folder, os.O_RDONLY)
        try:
            for path, (stamp, _) in self._files.items():
                try:
                    if _stamp(os.stat(path, dir_fd=root)) != stamp:
                        paths.append(path)
                except OSError:
                    paths.append(path)
        finally:
            os.close(root)
        return paths

    def _path(self) -> Path:
        chain = raw(os.path.realpath(self._folder)).hex()
        name = value_digest([chain, _VERSION, Link._fields, sys.implementation.cache_tag])
        return user_cache() / "verified" / name.removeprefix("blake3:")


def _stamp(status: os.stat_result) -> bytes:
    modified = status.st_mtime_ns % 2**63  # a user can set this time to anything
    return _STAMP.pack(status.st_dev, status.st_ino, status.st_size, modified, status.st_ctime_ns)


def _is_settled(status: os.stat_result) -> bool:
    age_ns = time.time_ns() - status.st_ctime_ns
    if status.st_ctime_ns % 10**9 == 0:
        return age_ns > SETTLED_AFTER_WHOLE_SECONDS_NS
    return age_ns > SETTLED_AFTER_NS


def _hash(path: str, status: os.stat_result) -> str | None:
    if stat.S_ISREG(status.st_mode):
        return Entry.at(path).digest
    if not stat.S_ISDIR(status.st_mode):
        return None
    with os.scandir(path) as items:
        targets = sorted((item.name, os.readlink(item)) for item in items if item.is_symlink())
    return f"folder {digest_of(ascii(targets).encode())}"


def _remove_unused(folder: Path) -> None:
    cutoff = time.time() - UNUSED_FOR_S
    for item in os.scandir(folder):
        with suppress(OSError):
            if item.stat().st_mtime < cutoff:
                os.unlink(item)
