"""Turning the other forms that GNU patch reads, an indented patch and a context diff, into a unified diff."""

import re
from collections import deque

from codegenie.benches.patching.model import ADDED, CONTEXT, REMOVED, BadPatch, Patch, lines_of

_INDENTED_HUNK = re.compile(rb"([ \t]+)@@ -\d")
_CONTEXT_HUNK = b"*" * 15
_OLD_RANGE = re.compile(rb"\*\*\* (\d{1,9})(?:,\d{1,9})? \*\*\*\*\r?\n")
_NEW_RANGE = re.compile(rb"--- (\d{1,9})(?:,(\d{1,9}))? ----\r?\n")
_CONTEXT_MARKS = (b"  ", b"! ", b"- ", b"+ ", b"\\ ")


def as_unified_diff(lines: list[bytes], patch: Patch) -> list[bytes]:
    """Return a patch's lines as a unified diff, and note in `patch` if they had another form."""
    if any(line.startswith(b"@@ -") for line in lines):
        return lines
    if any(line.startswith(_CONTEXT_HUNK) for line in lines):
        patch.leniency.append("the patch is a context diff")
        patch.git_would_misread = True
        return _from_context_diff(deque(lines))
    for line in lines:
        indented = _INDENTED_HUNK.match(line)
        if indented:
            patch.leniency.append("the patch is indented")
            return [each.removeprefix(indented[1]) for each in lines]
    return lines


def _from_context_diff(lines: deque[bytes]) -> list[bytes]:
    unified = []
    while lines:
        line = lines.popleft()
        if line.startswith(_CONTEXT_HUNK) and lines and _OLD_RANGE.fullmatch(lines[0]):
            unified += _unified_hunk(lines)
        elif line.startswith(b"*** ") and lines and lines[0].startswith(b"--- "):
            unified += [b"--- " + line[4:], b"+++ " + lines.popleft()[4:]]
        else:
            unified.append(line)
    return unified


def _unified_hunk(lines: deque[bytes]) -> list[bytes]:
    """Take one hunk from the front of `lines`."""
    old_start, old_side = _take_side(lines, _OLD_RANGE)
    new_start, new_side = _take_side(lines, _NEW_RANGE)
    body = []
    # A side without changes is left out, so its context must come from the other one.
    while old_side or new_side:
        if old_side and not old_side[0].startswith(CONTEXT):
            body.append(REMOVED + old_side.popleft()[2:])
        elif new_side and not new_side[0].startswith(CONTEXT):
            body.append(ADDED + new_side.popleft()[2:])
        else:
            same_lines = [side.popleft() for side in (old_side, new_side) if side]
            body.append(CONTEXT + same_lines[0][2:])
    old_count = sum(not line.startswith(ADDED) for line in body)
    new_count = sum(not line.startswith(REMOVED) for line in body)
    header = b"@@ -%d,%d +%d,%d @@\n" % (old_start, old_count, new_start, new_count)
    return [header, *lines_of(b"".join(body))]


def _take_side(lines: deque[bytes], heading: re.Pattern[bytes]) -> tuple[int, deque[bytes]]:
    """Take the old or the new half of a hunk. A remark on a missing line end stays with its line."""
    found = heading.fullmatch(lines.popleft()) if lines else None
    if found is None:
        raise BadPatch("the patch does not apply: a hunk of its context diff is incomplete")
    side: deque[bytes] = deque()
    while lines and lines[0].startswith(_CONTEXT_MARKS):
        line = lines.popleft()
        if line.startswith(b"\\") and side:
            side[-1] += line
        else:
            side.append(line)
    return int(found[1]), side
