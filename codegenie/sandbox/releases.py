"""The files of a pinned source release. The archive is read in memory, and nothing of it is run."""

import gzip
import io
import tarfile
import threading
import zlib
from collections.abc import Iterator
from functools import lru_cache

from codegenie.core.errors import CodegenieError
from codegenie.core.tree import MAX_FILES, NEVER_SENT, Entry, Tree, escapes, folders
from codegenie.sandbox.packages import PackagePin, fetch_packages

MAX_RELEASE_BYTES = 256 * 2**20
_RELEASES_IN_MEMORY = 12
_LEFT_OUT = NEVER_SENT | {".git"}

_lock = threading.Lock()


class BadRelease(CodegenieError):
    """A source release cannot be a workspace."""


def files_of(pin: str) -> Tree:
    """Return the files of a source release, without the folder that holds them all.

    A link becomes a copy of the file that it names. One that names no file of the archive is left out.
    """
    with _lock:
        return _files_of(pin)


@lru_cache(_RELEASES_IN_MEMORY)
def _files_of(pin: str) -> Tree:
    name, archive = fetch_packages([pin])[pin]
    try:
        return _unpacked(archive)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as cause:
        remedy = f"Choose another release of {PackagePin.parse(pin).name}."
        raise BadRelease(f"{name} cannot be used: {cause}.", remedy) from cause


def _unpacked(archive: Entry) -> Tree:
    with gzip.open(io.BytesIO(archive.read())) as compressed:
        content = compressed.read(MAX_RELEASE_BYTES + 1)
    _require_room(0, len(content))
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        files = dict(_plain_files(tar))
    top_folders = {path.partition("/")[0] for path in files}
    if len(top_folders) != 1 or not folders(files).isdisjoint(files) or top_folders <= files.keys():
        raise ValueError("its files do not form one folder")
    return {path.partition("/")[2]: entry for path, entry in sorted(files.items())}


def _plain_files(tar: tarfile.TarFile) -> Iterator[tuple[str, Entry]]:
    size = 0
    for count, member in enumerate(tar, start=1):
        _require_room(count, size + member.size)
        path = member.name.removeprefix("./")
        if member.isdir() or not _LEFT_OUT.isdisjoint(path.split("/")):
            continue
        if escapes(path):
            raise ValueError(f"it holds the path {path[:200]!a}")
        try:
            stream = tar.extractfile(member)
        except (KeyError, RecursionError):  # The link dangles or loops.
            continue
        if stream is not None:
            content = stream.read(MAX_RELEASE_BYTES + 1 - size)
            size += len(content)
            _require_room(count, size)
            yield path, Entry.of(content)


def _require_room(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_RELEASE_BYTES:
        raise ValueError(f"it holds more than {MAX_FILES:,} files or {MAX_RELEASE_BYTES // 2**20} MiB")
