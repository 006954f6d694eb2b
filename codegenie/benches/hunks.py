"""Changes to a file that are named by line numbers alone, so that they quote none of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_HEADER = re.compile(r"(?:@@ )?-(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))?(?: @@)?", re.ASCII)
_NEAR_LINES = 6  # Changes with no more lines between them are one hunk, as they are in a usual diff.


@dataclass(frozen=True)
class Hunk:
    """Lines of an old file, and the lines of a new file that take their place. Both count from 0."""

    old: range
    new: range

    @classmethod
    def parse(cls, text: str) -> "Hunk":
        """Read a hunk's header, as `diff -u` prints it. Raise ValueError if it is none."""
        header = _HEADER.fullmatch(text.strip())
        if header is None:
            raise ValueError("write a hunk as diff -u heads it, such as '-12,3 +12,5'")
        old_start, old_count, new_start, new_count = header.groups()
        return cls(_lines_at(old_start, old_count), _lines_at(new_start, new_count))

    def __str__(self) -> str:
        return f"-{_header_of(self.old)} +{_header_of(self.new)}"


def _lines_at(start: str, count: str | None) -> range:
    """A header counts lines from 1. For no lines at all, it names the line before the place."""
    first = int(start)
    length = int(count or 1)
    if length == 0:
        return range(first, first)
    if first == 0:
        raise ValueError("the lines of a hunk count from 1")
    return range(first - 1, first - 1 + length)


def _header_of(lines: range) -> str:
    if not lines:
        return f"{lines.start},0"
    return f"{lines.start + 1},{len(lines)}"


def spliced(old: bytes, new: bytes, hunks: Iterable[Hunk]) -> bytes:
    """Return `old` with these hunks of `new`. Raise ValueError if one does not fit."""
    old_lines = _lines_of(old)
    new_lines = _lines_of(new)
    lines: list[bytes] = []
    done = 0
    for hunk in sorted(hunks, key=lambda each: (each.old.start, each.old.stop, each.new.start)):
        if hunk.old.stop > len(old_lines) or hunk.new.stop > len(new_lines):
            raise ValueError(f"the hunk {hunk} reaches past the end of the file")
        if hunk.old.start < done:
            raise ValueError(f"the hunk {hunk} overlaps another")
        lines += old_lines[done : hunk.old.start]
        lines += new_lines[hunk.new.start : hunk.new.stop]
        done = hunk.old.stop
    return b"".join(lines + old_lines[done:])


def hunks_between(old: bytes, new: bytes) -> list[Hunk]:
    """Return the hunks that turn one file into another."""
    from rapidfuzz.distance import Indel  # Only an import compares files.

    hunks: list[Hunk] = []
    for step in Indel.opcodes(_lines_of(old), _lines_of(new)):
        if step.tag == "equal":
            continue
        old_start, new_start = step.src_start, step.dest_start
        if hunks and old_start - hunks[-1].old.stop <= _NEAR_LINES:
            previous = hunks.pop()
            old_start, new_start = previous.old.start, previous.new.start
        hunks.append(Hunk(range(old_start, step.src_end), range(new_start, step.dest_end)))
    return hunks


def _lines_of(content: bytes) -> list[bytes]:
    """Only a line feed ends a line, as for diff."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)
