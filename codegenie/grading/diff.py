"""Comparing an answer's changes line by line, and writing them as a unified diff."""

import io
import json
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codegenie.core.tree import CHUNK, Entry, printable
from codegenie.grading.alignment import Aligner, Edit
from codegenie.grading.workspace import Change
from codegenie.sandbox.channel import Cancelled

DIFF_CAP = 64_000
MAX_FILE_BYTES = 16 * 2**20
MAX_FILE_LINES = 1_000_000
MAX_TOTAL_BYTES = 2**30
MAX_TOTAL_LINES = 10_000_000
CONTEXT_LINES = 3


@dataclass(frozen=True)
class LineChanges:
    """The lines of one file before and after, and the edits between them."""

    old: list[bytes]
    new: list[bytes]
    edits: list[Edit]

    def changed_lines(self) -> Iterator[bytes]:
        """Yield the lines that are removed or added."""
        for edit in self.edits:
            yield from self.old[edit.old_start : edit.old_end]
            yield from self.new[edit.new_start : edit.new_end]


def compare_lines(
    changes: Sequence[Change], stop: threading.Event
) -> Iterator[tuple[Change, LineChanges | None]]:
    """Yield each change with its lines, or with None if it is past the host's limits.

    The smallest files come first, so that junk cannot use up the budget of a real edit.
    """
    aligner = Aligner()
    bytes_left, lines_left = MAX_TOTAL_BYTES, MAX_TOTAL_LINES
    for change in sorted(changes, key=_larger_size):
        if stop.is_set():
            raise Cancelled
        if _larger_size(change) > MAX_FILE_BYTES or bytes_left < 0 or lines_left < 0:
            yield change, None
            continue
        before, after = _content(change.before), _content(change.after)
        line_counts = [before.count(b"\n"), after.count(b"\n")]
        bytes_left -= _size_in_a_diff(before) + _size_in_a_diff(after)
        lines_left -= sum(line_counts)
        if max(line_counts) > MAX_FILE_LINES or bytes_left < 0 or lines_left < 0:
            yield change, None
        else:
            yield change, _line_changes(aligner, before, after)


def unified_diff(changes: Sequence[Change], stop: threading.Event) -> Iterator[bytes]:
    """Yield the whole diff as UTF-8, in the order of `changes`. One file is in memory at a time."""
    with tempfile.SpooledTemporaryFile(max_size=4 * CHUNK) as spool:
        places: dict[str, range] = {}
        for change, lines in compare_lines(changes, stop):
            start = spool.tell()
            for text in _file_diff(change, lines):
                spool.write(text.encode())
            places[change.path] = range(start, spool.tell())
        for change in changes:
            place = places[change.path]
            spool.seek(place.start)
            for position in place[::CHUNK]:
                yield spool.read(min(CHUNK, place.stop - position))


def capped(diff: Entry, limit: int = DIFF_CAP) -> str:
    """Return the start of a diff, and say exactly how much was left out."""
    head = b""
    for chunk in diff.chunks():  # all are read, since only the whole can be verified
        head += chunk[: limit - len(head)]
    if diff.size <= limit:
        return head.decode()
    if b"\n" in head:
        kept = head[: head.rindex(b"\n") + 1].decode()
        separator = ""
    else:
        kept = head.decode(errors="ignore")  # this drops only a character that was cut in two
        separator = "\n"
    omitted = diff.size - len(kept.encode())
    return f"{kept}{separator}[diff truncated: {omitted} bytes omitted]\n"


def _larger_size(change: Change) -> int:
    return max(side.size for side in change.sides)


def _content(entry: Entry | None) -> bytes:
    if entry is None:
        return b""
    return entry.read()


def _size_in_a_diff(content: bytes) -> int:
    if content.isascii():
        return len(content)
    return len(content) * len(r"\xff")


def _line_changes(aligner: Aligner, before: bytes, after: bytes) -> LineChanges | None:
    old = io.BytesIO(before).readlines()  # only LF ends a line
    new = io.BytesIO(after).readlines()
    edits = aligner.edits(old, new)
    if edits is None:
        return None
    return LineChanges(old, new, edits)


def _file_diff(change: Change, lines: LineChanges | None) -> Iterator[str]:
    old_name = _quoted(f"a/{printable(change.path)}")
    new_name = _quoted(f"b/{printable(change.path)}")
    yield f"diff --git {old_name} {new_name}\n"
    modes = [_git_mode(side) for side in change.sides]
    if change.before is None:
        old_name = "/dev/null"
        yield f"new file mode {modes[0]}\n"
    elif change.after is None:
        new_name = "/dev/null"
        yield f"deleted file mode {modes[0]}\n"
    elif modes[0] != modes[1]:
        yield f"old mode {modes[0]}\nnew mode {modes[1]}\n"

    if lines is None:
        yield f"Files {old_name} and {new_name} differ, and are too large to compare\n"
    elif lines.edits and b"\0" in b"".join(lines.old + lines.new):
        yield f"Binary files {old_name} and {new_name} differ\n"
    elif lines.edits:
        yield f"--- {old_name}\n+++ {new_name}\n"
        for edits in _hunks(lines.edits):
            yield _hunk_text(lines, edits)


def _hunks(edits: Sequence[Edit]) -> Iterator[list[Edit]]:
    """Group the edits whose context lines touch."""
    hunk = [edits[0]]
    for edit in edits[1:]:
        if edit.old_start - hunk[-1].old_end > 2 * CONTEXT_LINES:
            yield hunk
            hunk = []
        hunk.append(edit)
    yield hunk


def _hunk_text(lines: LineChanges, edits: Sequence[Edit]) -> str:
    first, last = edits[0], edits[-1]
    lines_before = min(CONTEXT_LINES, first.old_start)
    lines_after = min(CONTEXT_LINES, len(lines.old) - last.old_end)
    position = first.old_start - lines_before
    old_span = _span(position, last.old_end + lines_after)
    new_span = _span(first.new_start - lines_before, last.new_end + lines_after)
    parts = []
    for edit in edits:
        parts.append(_marked(b" ", lines.old[position : edit.old_start]))
        parts.append(_marked(b"-", lines.old[edit.old_start : edit.old_end]))
        parts.append(_marked(b"+", lines.new[edit.new_start : edit.new_end]))
        position = edit.old_end
    parts.append(_marked(b" ", lines.old[position : position + lines_after]))
    body = b"".join(parts).decode(errors="backslashreplace")
    return f"@@ -{old_span} +{new_span} @@\n{body}"


def _marked(mark: bytes, lines: list[bytes]) -> bytes:
    if not lines:
        return b""
    text = mark + mark.join(lines)
    if text.endswith(b"\n"):
        return text
    return text + b"\n\\ No newline at end of file\n"


def _span(start: int, end: int) -> str:
    """Write a range of lines as a hunk's header does: counted from 1, and an empty one by the line before."""
    if end == start:
        return f"{start},0"
    if end == start + 1:
        return str(end)
    return f"{start + 1},{end - start}"


def _git_mode(entry: Entry) -> str:
    if entry.kind == "link":
        return "120000"
    if entry.executable:
        return "100755"
    return "100644"


def _quoted(name: str) -> str:
    """Quote an odd name, so that a line break in it cannot forge lines of the diff."""
    if name.isprintable() and '"' not in name and "\\" not in name:
        return name
    return json.dumps(name, ensure_ascii=False)
