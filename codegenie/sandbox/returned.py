"""Reading the files that a container sends back. They are untrusted, and never unpacked on the host."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from codegenie.core.tree import MAX_FILES, PLAIN_MODE, Entry, Kind, parents
from codegenie.sandbox.channel import Broken
from codegenie.sandbox.frames import ENTRY_HEAD, FrameKind, Mark

MAX_PATH_BYTES = 1024
MAX_LINK_BYTES = 4096
MAX_FOLDERS = 100_000
MAX_ENTRIES = 2 * (MAX_FILES + MAX_FOLDERS)  # a tree of the largest size may be deleted, and another one made
MAX_LISTED_PATHS = 10 * MAX_FILES  # a check may install packages beside the largest tree

NextFrame = Callable[[], tuple[bytes, bytes]]
Keep = Callable[[Iterable[bytes]], Entry]  # stores one file's chunks, and returns a plain file's entry
Delta = dict[str, Entry | None]  # None marks a deleted path

_KINDS: dict[Mark, Kind] = {Mark.FILE: "file", Mark.LINK: "link", Mark.FOLDER: "dir"}
_PERMISSION_BITS = 0o777
_NS_PER_RANK = 10**9


class TooLarge(Exception):
    """What the container holds is past a limit."""


@dataclass(frozen=True)
class _Announcement:
    """What an ENTRY frame says about one path."""

    path: str
    mark: Mark
    size: int
    mode: int
    written_ns: int | None  # its modification time, counted from the epoch of laid files; None if not written


@dataclass(frozen=True)
class Listing:
    """Changed entries, and when each of those that were written was: in ns from the epoch of laid files."""

    delta: Delta
    write_times: Mapping[str, int]

    def ranked(self, newest_laid: int) -> Delta:
        """Give each written entry the rank of its time, so that an answer holds no clock value.

        `newest_laid` is the highest rank in the tree that was laid.
        """
        ranks = _ranks(set(self.write_times.values()), newest_laid)
        ranked = dict(self.delta)
        for path, entry in self.delta.items():
            if entry and path in self.write_times:
                ranked[path] = replace(entry, written=ranks[self.write_times[path]])
        return ranked


def read_delta(next_frame: NextFrame, keep: Keep, max_bytes: int, newest_laid: int = 0) -> Delta:
    """Read a listing, and return its entries with their ranks."""
    return read_listing(next_frame, keep, max_bytes).ranked(newest_laid)


def read_listing(next_frame: NextFrame, keep: Keep, max_bytes: int) -> Listing:
    """Read a listing of changed entries to its end, and hand the content of each to `keep`."""
    delta: Delta = {}
    write_times: dict[str, int] = {}
    folders: set[str] = set()
    total_bytes = 0
    for announced in _announcements(next_frame):
        path = announced.path
        total_bytes += announced.size
        if total_bytes > max_bytes or len(delta) >= MAX_ENTRIES:
            raise TooLarge("more data than the limits allow")
        if path in delta:
            raise Broken(f"a second entry for {path!r}")
        if announced.mark is Mark.DELETED:
            delta[path] = None
            continue
        _add_folders_above(path, folders)
        stored = keep(_content(next_frame, announced.size))
        delta[path] = replace(stored, kind=_KINDS[announced.mark], mode=announced.mode, written=None)
        if announced.written_ns is not None:
            write_times[path] = announced.written_ns
    for folder in folders:
        entry = delta.get(folder)
        if entry and entry.kind != "dir":
            raise Broken("an entry inside a file or a symlink")
    return Listing(delta, write_times)


def read_paths(next_frame: NextFrame) -> Iterator[str]:
    """Read a listing of bare paths to its end."""
    for _ in range(MAX_LISTED_PATHS + 1):
        kind, payload = next_frame()
        if kind == FrameKind.DONE:
            return
        if kind != FrameKind.PATH:
            raise Broken("a frame that does not belong in a file listing")
        yield safe_path(payload)
    raise Broken(f"more than {MAX_LISTED_PATHS:,} paths")


def keep_in_memory(chunks: Iterable[bytes]) -> Entry:
    """Hold a returned file's content in its entry. This suits only small files."""
    return Entry.of(b"".join(chunks))


def safe_path(name: bytes) -> str:
    """Decode a returned path. It must be relative, and stay inside its tree."""
    wrapped = b"/" + name + b"/"
    has_unsafe_part = any(part in wrapped for part in (b"//", b"/./", b"/../", b"\0"))
    if has_unsafe_part or len(name) > MAX_PATH_BYTES:
        raise Broken(f"the unsafe path {name[:80]!r}")
    return name.decode(errors="surrogateescape")


def _announcements(next_frame: NextFrame) -> Iterator[_Announcement]:
    while True:
        kind, payload = next_frame()
        if kind == FrameKind.DONE:
            return
        if kind == FrameKind.LIMIT:
            raise TooLarge(payload[:200].decode(errors="replace"))
        if kind != FrameKind.ENTRY or len(payload) <= ENTRY_HEAD.size:
            raise Broken("a frame that does not belong in a file listing")
        yield _parse_announcement(payload)


def _parse_announcement(payload: bytes) -> _Announcement:
    mark_byte, size, mode, was_written, time_field = ENTRY_HEAD.unpack_from(payload)
    path = safe_path(payload[ENTRY_HEAD.size :])
    try:
        mark = Mark(mark_byte)
    except ValueError:
        raise Broken(f"a malformed entry for {path!r}") from None
    if size and mark in (Mark.DELETED, Mark.FOLDER):
        raise Broken(f"a malformed entry for {path!r}")
    if mark is Mark.LINK:
        if not 0 < size <= MAX_LINK_BYTES:
            raise Broken(f"a malformed symlink at {path!r}")
        mode = PLAIN_MODE  # a symlink's own bits mean nothing, and differ between systems
    written_ns = None
    if was_written:
        written_ns = int.from_bytes(time_field, signed=True)
    return _Announcement(path, mark, size, mode & _PERMISSION_BITS, written_ns)


def _content(next_frame: NextFrame, size: int) -> Iterator[bytes]:
    remaining = size
    while remaining:
        kind, data = next_frame()
        if kind != FrameKind.DATA or not 0 < len(data) <= remaining:
            raise Broken("file content that does not match its announced size")
        remaining -= len(data)
        yield data


def _add_folders_above(path: str, folders: set[str]) -> None:
    """Count folders as they come: one forged path can name 500 new ones, and each costs the host memory."""
    for folder in parents(path):
        if folder in folders:
            break
        folders.add(folder)
    if len(folders) > MAX_FOLDERS:
        raise TooLarge(f"more than {MAX_FOLDERS:,} folders")


def _ranks(times: set[int], newest_laid: int) -> dict[int, int]:
    """Rank times so that 0 is the newest entry that was laid.

    A time among those of the laid entries, as `mv` and `cp -p` leave it, keeps its place among them.
    """
    earlier = sorted((time for time in times if time < 0), reverse=True)
    later = sorted(time for time in times if time > newest_laid * _NS_PER_RANK)
    ranks = {time: time // _NS_PER_RANK - newest_laid for time in times}
    ranks |= {time: -newest_laid - steps for steps, time in enumerate(earlier, start=1)}
    ranks |= {time: steps for steps, time in enumerate(later, start=1)}
    return ranks
