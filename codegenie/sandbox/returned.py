"""Reading the files that a container sends back. They are untrusted, and never unpacked on the host."""

from collections.abc import Callable
from typing import BinaryIO

from blake3 import blake3

from codegenie.core.tree import MAX_FILES, Entry, Kind, folders
from codegenie.sandbox.channel import Broken

MAX_PATH_BYTES = 1024

Frames = Callable[[], tuple[bytes, bytes]]
Delta = dict[str, Entry | None]  # None: deleted

_KINDS: dict[bytes, Kind] = {b"f": "file", b"x": "file", b"l": "link", b"d": "dir"}


class TooLarge(Exception):
    """What the container holds is past a limit."""


def read_delta(next_frame: Frames, pack: BinaryIO, pack_name: str, max_bytes: int) -> Delta:
    """Read entries until the end mark, and append their content to `pack`."""
    delta: Delta = {}
    while (frame := next_frame())[0] != b".":
        kind, payload = frame
        if kind == b"L":
            raise TooLarge(payload[:200].decode(errors="replace"))
        if kind != b"E" or len(payload) < 10:
            raise Broken("a frame that does not belong in a file listing")
        mark, size, path = payload[:1], int.from_bytes(payload[1:9]), safe_path(payload[9:])
        max_bytes -= size
        if max_bytes < 0 or len(delta) >= 2 * MAX_FILES:
            raise TooLarge("more data than the limits allow")
        if path in delta or (mark != b"-" and mark not in _KINDS) or (mark in b"-d" and size):
            raise Broken(f"a malformed entry for {path!r}")
        if mark == b"l" and not 0 < size <= 4096:
            raise Broken(f"a malformed symlink at {path!r}")
        if mark == b"-":
            delta[path] = None
        else:
            offset = pack.tell()
            digest = _copy(next_frame, pack, size)
            delta[path] = Entry(
                _KINDS[mark], digest, size, 0o755 if mark in b"xd" else 0o644, pack_name, offset
            )
    if any(map(delta.get, folders(path for path, entry in delta.items() if entry))):
        raise Broken("an entry inside a file or a symlink")
    pack.flush()
    return delta


def safe_path(name: bytes) -> str:
    """A returned path, if it is relative and stays inside its tree."""
    if len(name) > MAX_PATH_BYTES or b"\0" in name or {b"", b".", b".."} & set(name.split(b"/")):
        raise Broken(f"the unsafe path {name[:80]!r}")
    return name.decode(errors="surrogateescape")


def _copy(next_frame: Frames, pack: BinaryIO, size: int) -> str:
    hasher = blake3()
    while size:
        kind, data = next_frame()
        if kind != b"D" or not 0 < len(data) <= size:
            raise Broken("file content that does not match its announced size")
        hasher.update(data)
        pack.write(data)
        size -= len(data)
    return f"blake3:{hasher.hexdigest()}"
