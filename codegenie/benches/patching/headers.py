"""Reading the lines that name a file in a patch."""

import re
from collections.abc import Sequence

from codegenie.benches.patching.model import BadPatch, FilePatch
from codegenie.core.tree import printable

GIT_HEADER = b"diff --git "
GIT_FIELDS = (
    b"old mode ",
    b"new mode ",
    b"deleted file mode ",
    b"new file mode ",
    b"copy from ",
    b"copy to ",
    b"rename from ",
    b"rename to ",
    b"rename old ",
    b"rename new ",
    b"similarity index ",
    b"dissimilarity index ",
    b"index ",
)

_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPED = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_DATE_AFTER_SPACE = re.compile(rb" \d{4}-\d\d-\d\d \d\d:\d\d")
_EPOCH = re.compile(rb"\s(?:1970-01-01|1969-12-31) \d\d:\d\d:00")  # the date that `diff -N` gives no file


def file_of_git_header(lines: Sequence[bytes]) -> FilePatch:
    """Read a "diff --git" line and the fields that follow it."""
    old_path, new_path = _paths_in_git_line(lines[0].removeprefix(GIT_HEADER).rstrip(b"\r\n"))
    file = FilePatch(old_path, new_path)
    for line in lines[1:]:
        name = next(name for name in GIT_FIELDS if line.startswith(name))
        value = line.removeprefix(name).rstrip(b"\r\n")
        if name in (b"rename from ", b"rename old ", b"copy from "):
            file.old_path = _decoded(_unquoted(value))
            file.is_copy = name == b"copy from "
            file.is_rename = not file.is_copy
        elif name in (b"rename to ", b"rename new ", b"copy to "):
            file.new_path = _decoded(_unquoted(value))
        elif name in (b"new mode ", b"new file mode "):
            file.new_mode = _decoded(value.strip())
        if name == b"new file mode ":
            file.old_path = None
        elif name == b"deleted file mode ":
            file.new_path = None
    return file


def path_in(line: bytes) -> str | None:
    """Read the path of a "---" or "+++" line. None means that the file does not exist on that side."""
    text = line[4:].strip(b" \r\n")
    name = _unquoted(text)
    if not text.startswith(b'"'):
        name = _DATE_AFTER_SPACE.split(text.partition(b"\t")[0], maxsplit=1)[0].rstrip()
    if name == b"/dev/null" or _EPOCH.search(text):
        return None
    if name.startswith(b"/"):
        raise BadPatch(f"the patch names a path outside the workspace: {printable(_decoded(name))}")
    return _without_prefix(name)


def _paths_in_git_line(text: bytes) -> tuple[str, str]:
    """A name may hold spaces, so the line is cut in the middle if both names are alike."""
    quoted = _QUOTED.match(text)
    middle = len(text) // 2
    if quoted:
        middle = quoted.end()
    elif text[middle : middle + 1] != b" ":
        middle = len(text.partition(b" ")[0])
    return _without_prefix(_unquoted(text[:middle])), _without_prefix(_unquoted(text[middle + 1 :]))


def _without_prefix(name: bytes) -> str:
    """Drop the first folder, which is usually a/ or b/."""
    parts = [part for part in name.split(b"/") if part]
    if len(parts) > 1:
        del parts[0]
    return _decoded(b"/".join(part for part in parts if part != b"."))


def _unquoted(text: bytes) -> bytes:
    quoted = _QUOTED.match(text)
    if quoted is None:
        return text
    return _ESCAPE.sub(_unescaped, quoted[1])


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    if len(code) == 3:
        return bytes([int(code, 8)])
    return _ESCAPED.get(code, code)


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
