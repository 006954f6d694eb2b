"""The unified diff of an answer, and its capped form."""

import difflib
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, cast

from rapidfuzz.distance import Indel, Levenshtein

from codegenie.core.tree import Entry, printable
from codegenie.grading.workspace import Change

DIFF_CAP = 64_000
MAX_FILE_BYTES, MAX_FILE_LINES = 16 * 2**20, 1_000_000
MAX_TOTAL_BYTES, MAX_TOTAL_LINES = 2**30, 10_000_000
_MAX_EXACT_CELLS = 10**9  # a shortest diff takes one bit of memory for each pair of lines

_Opcode = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]


def write_diff(changes: Sequence[Change], path: Path) -> None:
    """Write the whole diff as UTF-8, one file's worth in memory at a time."""
    with open(path, "w", encoding="utf-8", newline="") as file:
        compared = comparable(changes)
        for change in changes:
            file.writelines(_file_diff(change, change.path in compared))


def cap(head: bytes, total: int, limit: int = DIFF_CAP) -> str:
    """Cut a diff of `total` bytes that starts with `head`, and say exactly how much was left out."""
    if total <= limit:
        return head.decode()
    whole_lines = head[: head.rfind(b"\n", 0, limit) + 1]
    kept = (whole_lines or head[:limit]).decode(errors="ignore")  # drops only a character cut in two
    separator = "" if whole_lines else "\n"
    return f"{kept}{separator}[diff truncated: {total - len(kept.encode())} bytes omitted]\n"


def read_capped(path: Path) -> str:
    """The capped form of a diff on disk."""
    with open(path, "rb") as file:
        return cap(file.read(DIFF_CAP), path.stat().st_size)


def comparable(changes: Iterable[Change]) -> set[str]:
    """The paths that are compared line by line: the smallest first, while the host's budget lasts."""
    paths, size, lines = set(), 0, 0
    for change in sorted(changes, key=lambda change: max(side.size for side in change.sides)):
        if any(side.size > MAX_FILE_BYTES for side in change.sides):
            break
        contents = [side.read() for side in change.sides]
        counts = [content.count(b"\n") for content in contents]
        size += sum(len(content) * (1 if content.isascii() else 4) for content in contents)  # as \xff
        lines += sum(counts)
        if size > MAX_TOTAL_BYTES or lines > MAX_TOTAL_LINES:
            break
        if max(counts) <= MAX_FILE_LINES:
            paths.add(change.path)
    return paths


def changed_lines(change: Change) -> Iterator[bytes]:
    """The lines that a change adds or removes."""
    old, new = _lines(change.before), _lines(change.after)
    for tag, old_start, old_end, new_start, new_end in _opcodes(old, new):
        if tag != "equal":
            yield from old[old_start:old_end]
            yield from new[new_start:new_end]


def _file_diff(change: Change, compared: bool) -> Iterator[str]:
    before, after = change.before, change.after
    names = [_quoted(f"{side}/{printable(change.path)}") for side in "ab"]
    yield f"diff --git {names[0]} {names[1]}\n"
    if before and after and _mode(before) != _mode(after):
        yield f"old mode {_mode(before)}\nnew mode {_mode(after)}\n"
    elif not (before and after):
        yield f"{'new' if after else 'deleted'} file mode {_mode(after or before)}\n"
    old_name, new_name = names[0] if before else "/dev/null", names[1] if after else "/dev/null"
    if not compared:
        yield f"Files {old_name} and {new_name} differ, and are too large to compare\n"
        return
    old, new = _lines(before), _lines(after)
    if old == new:
        return
    if any(b"\0" in line for line in old + new):
        yield f"Binary files {old_name} and {new_name} differ\n"
        return
    yield f"--- {old_name}\n+++ {new_name}\n"
    for group in _Matcher(_opcodes(old, new)).get_grouped_opcodes():
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from _marked(" " if tag == "equal" else "-", old[old_start:old_end])
            yield from _marked("+", [] if tag == "equal" else new[new_start:new_end])


class _Matcher(difflib.SequenceMatcher[bytes]):
    """difflib's grouping into hunks, without its matching, which a crafted file can make take hours."""

    def __init__(self, opcodes: list[_Opcode]) -> None:
        self._opcodes = opcodes

    def get_opcodes(self) -> list[_Opcode]:
        return self._opcodes


def _opcodes(old: list[bytes], new: list[bytes]) -> list[_Opcode]:
    if not old or not new:
        return [("replace", 0, len(old), 0, len(new))]
    numbers: dict[bytes, int] = {}
    sides = [[numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new)]
    opcodes = Indel.opcodes if len(old) * len(new) <= _MAX_EXACT_CELLS else Levenshtein.opcodes
    merged: list[_Opcode] = []
    for step in cast(list[_Opcode], opcodes(*sides).as_list()):
        if merged and "equal" not in (step[0], merged[-1][0]):  # so that removals come before additions
            merged[-1] = ("replace", merged[-1][1], step[2], merged[-1][3], step[4])
        else:
            merged.append(step)
    return merged


def _lines(entry: Entry | None) -> list[bytes]:
    return io.BytesIO(entry.read()).readlines() if entry else []  # only LF ends a line


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    for line in lines:
        ending = "" if line.endswith(b"\n") else "\n\\ No newline at end of file\n"
        yield f"{mark}{line.decode(errors='backslashreplace')}{ending}"


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _mode(entry: Entry | None) -> str:
    return (
        "120000" if entry and entry.kind == "link" else "100755" if entry and entry.executable else "100644"
    )


def _quoted(name: str) -> str:
    """A name with a line break in it must not be able to forge lines of the diff."""
    return (
        name if name.isprintable() and not {'"', "\\"} & set(name) else json.dumps(name, ensure_ascii=False)
    )
