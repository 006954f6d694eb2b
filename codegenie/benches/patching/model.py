"""A patch, as it was read."""

import io
from dataclasses import dataclass, field

from codegenie.core.tree import printable

CONTEXT, REMOVED, ADDED = b" ", b"-", b"+"


class BadPatch(Exception):
    """A patch gives no answer. The message says why."""


@dataclass
class Hunk:
    """One change to a file. Each line is a mark and a text, with its line end if it has one."""

    start: int  # the first line that it replaces, or the line before which it inserts, counted from 0
    lines: list[tuple[bytes, bytes]] = field(default_factory=list)

    def old_lines(self) -> list[bytes]:
        """Return the lines that the file must have."""
        return [text for mark, text in self.lines if mark != ADDED]

    def reversed(self) -> "Hunk":
        """Return the hunk that undoes this one."""
        opposite = {CONTEXT: CONTEXT, REMOVED: ADDED, ADDED: REMOVED}
        return Hunk(self.start, [(opposite[mark], text) for mark, text in self.lines])


@dataclass
class FilePatch:
    """What a patch says about one file. A path is None on the side where the file does not exist."""

    old_path: str | None
    new_path: str | None
    hunks: list[Hunk] = field(default_factory=list)
    is_rename: bool = False
    is_copy: bool = False
    new_mode: str | None = None
    lacks_content: bool = False  # it only says that a binary file differs
    for_git: bytes | None = None  # its text, if it holds binary content or a link, which only git applies

    @property
    def name(self) -> str:
        """The file's name, for a message."""
        return printable(self.new_path or self.old_path or "")


@dataclass
class Patch:
    """The files of a patch, and a sentence for each way in which it was not read as it was written."""

    files: list[FilePatch] = field(default_factory=list)
    leniency: list[str] = field(default_factory=list)
    git_would_misread: bool = False  # git would leave out part of it without a word


def lines_of(content: bytes) -> list[bytes]:
    """Split after each line feed, and nowhere else."""
    return io.BytesIO(content).readlines()
