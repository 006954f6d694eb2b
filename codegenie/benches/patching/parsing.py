"""Reading a patch so that each line is accounted for.

Git and GNU patch skip what they do not understand, even the lines past the count in a hunk's header. Here
a line that looks like a change is applied, or is named as left out, or the patch is refused.
"""

import re

from codegenie.benches.patching.forms import as_unified_diff
from codegenie.benches.patching.headers import GIT_FIELDS, GIT_HEADER, file_of_git_header, path_in
from codegenie.benches.patching.model import (
    ADDED,
    CONTEXT,
    REMOVED,
    BadPatch,
    FilePatch,
    Hunk,
    Patch,
    lines_of,
)

_HUNK_HEADER = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? ?\+(\d{1,9})(?:,(\d{1,9}))? ?@")
_BINARY_STUB = re.compile(rb"(?:Binary files|Files) .* differ\r?\n")
_SPECIAL_MODE = re.compile(rb" 1[26]0000\s")  # of a symlink or a submodule
_RULE = re.compile(rb"(?:-{3,}|-- )\r?\n")  # ends a commit's message, or starts a mail's signature
_BULLET = re.compile(rb"[-+] \S")
_EMPTY_LINES = (b"\n", b"\r\n")
_MAX_LOST_BLANK_LINES = 3  # GNU patch supplies this many at the end of a patch that was stripped


def parse(text: bytes) -> Patch:
    """Read a patch that ends in a line end. Raise BadPatch if part of it cannot be read."""
    patch = Patch()
    lines = as_unified_diff(lines_of(text), patch)
    _Parser(lines, patch).read()
    return patch


class _Parser:
    def __init__(self, lines: list[bytes], patch: Patch) -> None:
        self._lines = lines
        self._patch = patch
        self._at = 0
        self._strips_returns = False  # whether the current file's patch was saved with CRLF
        self._is_in_a_diff = False  # whether a header has come since the last end of a quotation or a mail

    def read(self) -> None:
        left_out = []
        while self._line:
            if self._line.startswith(GIT_HEADER) or self._names_follow():
                self._read_file()
            elif self._line.startswith(b"@@ -") and self._patch.files:
                self._read_hunks(self._patch.files[-1])
            elif self._skip_other_line():
                left_out.append(self._at)
        if left_out:
            self._patch.leniency.append(
                f"{len(left_out)} lines outside the hunks look like changes and were left out,"
                f" from line {left_out[0]}"
            )

    @property
    def _line(self) -> bytes:
        return self._peek(0)

    def _peek(self, ahead: int) -> bytes:
        """Return a line after the current one, or nothing past the end."""
        if self._at + ahead < len(self._lines):
            return self._lines[self._at + ahead]
        return b""

    def _names_follow(self, ahead: int = 0) -> bool:
        return self._peek(ahead).startswith(b"--- ") and self._peek(ahead + 1).startswith(b"+++ ")

    def _skip_other_line(self) -> bool:
        """Pass a line that belongs to no file, and tell whether it looks like a change."""
        line = self._line
        self._at += 1
        if line.startswith((b"```", b"~~~", b"</", b"From ")) or line.rstrip(b"\r\n") == b"-- ":
            self._is_in_a_diff = False
        elif line.startswith(b"@@"):
            self._is_in_a_diff = True
        elif _BINARY_STUB.fullmatch(line) or line.startswith(b"Only in "):
            self._patch.leniency.append(
                f"line {self._at} names a file without its content, which was left out"
            )
        if not line.startswith((ADDED, REMOVED)) or _RULE.fullmatch(line) or line.strip() == b"--":
            return False
        is_bullet = _BULLET.match(line) is not None
        if self._is_in_a_diff and not is_bullet:
            raise BadPatch(f"the patch does not apply in full: line {self._at} is a change outside any hunk")
        return bool(self._patch.files) or not is_bullet

    def _read_file(self) -> None:
        start = self._at
        self._is_in_a_diff = True
        self._strips_returns = self._line.endswith(b"\r\n")
        file = FilePatch(None, None)
        is_special = False
        if self._line.startswith(GIT_HEADER):
            self._at += 1
            while self._line.startswith(GIT_FIELDS):
                self._at += 1
            header = self._lines[start : self._at]
            file = file_of_git_header(header)
            is_special = any(_SPECIAL_MODE.search(line) for line in header[1:])
        if self._names_follow():
            self._read_names(file)
        if self._line.startswith(b"GIT binary patch"):
            is_special = True
            self._skip_binary_content()
        elif _BINARY_STUB.fullmatch(self._line):
            file.lacks_content = True
            self._patch.git_would_misread = True
            self._at += 1
        self._read_hunks(file)
        if is_special:
            file.for_git = b"".join(self._lines[start : self._at])
        self._patch.files.append(file)

    def _read_names(self, file: FilePatch) -> None:
        old_path, new_path = path_in(self._line), path_in(self._peek(1))
        self._strips_returns = self._peek(1).endswith(b"\r\n")
        self._at += 2
        if not file.is_rename and not file.is_copy:
            file.old_path, file.new_path = old_path, new_path

    def _skip_binary_content(self) -> None:
        self._at += 1
        while self._line.startswith((b"literal ", b"delta ")):
            while self._line and self._line not in _EMPTY_LINES:
                self._at += 1
            self._at += 1

    def _read_hunks(self, file: FilePatch) -> None:
        while self._line.startswith(b"@@ -"):
            self._is_in_a_diff = True
            header = _HUNK_HEADER.match(self._line)
            if header is None:
                raise self._malformed()
            self._at += 1
            old_count, new_count = int(header[2] or 1), int(header[4] or 1)
            hunk = Hunk(start=max(0, int(header[1]) - bool(old_count)))
            file.hunks.append(hunk)
            where = f"hunk {len(file.hunks)} of {file.name}"
            self._read_counted_lines(hunk, old_count, new_count, where)
            self._read_uncounted_lines(hunk, where)

    def _read_counted_lines(self, hunk: Hunk, old_count: int, new_count: int, where: str) -> None:
        while old_count or new_count:
            if not self._line and old_count == new_count <= _MAX_LOST_BLANK_LINES:
                hunk.lines += [(CONTEXT, b"\n")] * old_count
                self._patch.leniency.append(f"{where} lacks its last lines of context")
                return
            if self._line.startswith(b"#"):  # GNU patch takes it for a comment on the patch.
                self._patch.leniency.append(f"line {self._at + 1} has no mark, and was left out of {where}")
                self._at += 1
                continue
            mark = self._take_line(hunk)
            old_count -= mark != ADDED
            new_count -= mark != REMOVED
            if old_count < 0 or new_count < 0:
                self._at -= 1
                raise self._malformed()

    def _read_uncounted_lines(self, hunk: Hunk, where: str) -> None:
        """Add the changes that go on past the count in a hunk's header."""
        end = self._at + self._uncounted_length()
        if end == self._at:
            return
        self._patch.leniency.append(f"{where} has {end - self._at} more lines than its header counts")
        self._patch.git_would_misread = True
        while self._at < end:
            self._take_line(hunk)

    def _uncounted_length(self) -> int:
        """Count the lines ahead that go on with the hunk. A list of remarks after an empty line does not."""
        length = 0
        last_marked = 0
        has_change = False
        has_gap = False
        while True:
            line = self._peek(length)
            if self._names_follow(length) or self._signature_follows(length):
                break
            if line in _EMPTY_LINES:
                has_gap = True
            elif line.startswith((CONTEXT, b"\\")):
                last_marked = length + 1
            elif line.startswith((ADDED, REMOVED)):
                is_prose = _BULLET.match(line) or _RULE.fullmatch(line)
                has_change = has_change or not (has_gap and is_prose)
                last_marked = length + 1
            else:
                break
            length += 1
        if not has_change:
            return 0
        return last_marked

    def _signature_follows(self, ahead: int) -> bool:
        is_rule = _RULE.fullmatch(self._peek(ahead)) or self._peek(ahead).strip() == b"--"
        return bool(is_rule) and not self._peek(ahead + 1).startswith((CONTEXT, ADDED, REMOVED))

    def _take_line(self, hunk: Hunk) -> bytes:
        """Add the current line to a hunk, and return its mark."""
        line = self._line
        if self._strips_returns and line.endswith(b"\r\n"):
            line = line[:-2] + b"\n"
        mark, text = line[:1], line[1:]
        if mark in (b"\n", b"\t"):  # An editor has eaten the space before it.
            mark, text = CONTEXT, line
        if mark not in (CONTEXT, ADDED, REMOVED):
            raise self._malformed()
        self._at += 1
        if self._line.startswith(b"\\"):
            text = text.removesuffix(b"\n")
            self._at += 1
        hunk.lines.append((mark, text))
        return mark

    def _malformed(self) -> BadPatch:
        return BadPatch(f"the patch does not apply: corrupt patch at line {self._at + 1}")
