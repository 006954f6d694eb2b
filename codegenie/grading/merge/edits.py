"""An answer's changes as text, read within limits that bound the time which all the rules take."""

import re
import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from codegenie.core.tree import Entry, Tree
from codegenie.grading import workspace
from codegenie.grading.merge import paths
from codegenie.grading.merge.ignored import Ignored
from codegenie.sandbox.channel import Cancelled

MAX_FILE_BYTES = 2 * 2**20
MAX_TOTAL_BYTES = 16 * 2**20
MAX_CHANGED_FILES = 20_000
_BYTES_CHARGED_FOR_A_LINE = 30  # A short line takes the rules as long as an ordinary one.
_WORD = re.compile(r"\w+")


def words_of(text: str) -> frozenset[str]:
    """Return the names, numbers and words of a text."""
    return frozenset(_WORD.findall(text))


def share_kept(words: frozenset[str], among: frozenset[str]) -> float:
    """Return the share of some words that are among others. Where there were none, none is lost."""
    if not words:
        return 1.0
    return len(words & among) / len(words)


@dataclass(frozen=True)
class Edit:
    """One changed path. A side that is absent, binary, a symlink or too large has no text."""

    path: str
    before: Entry | None
    after: Entry | None
    old_text: str
    new_text: str

    @cached_property
    def added_text(self) -> str:
        """The lines that the file did not have before, whatever their indentation."""
        return _lines_only_in(self.new_text, self.old_text)

    @cached_property
    def removed_text(self) -> str:
        """The lines that the file no longer has."""
        return _lines_only_in(self.old_text, self.new_text)


class Edits:
    """All that one answer changes in a case's input. `unread` names the files that were past the limits."""

    def __init__(self, before: Tree, after: Tree, is_ignored: Ignored, stop: threading.Event) -> None:
        self.before = before
        self.after = after
        self.changes = [change for change in workspace.changes(before, after) if not is_ignored(change.path)]
        self.files: list[Edit] = []
        self.unread: list[str] = []
        self._room = MAX_TOTAL_BYTES
        # The input's files come first, and small ones before large, so that junk cannot hide a real edit.
        for change in sorted(self.changes, key=_rank):
            if stop.is_set():
                raise Cancelled
            self._read(change)

    @cached_property
    def added_words(self) -> frozenset[str]:
        """The words of every added line."""
        return _words_of_all(edit.added_text for edit in self.files)

    @cached_property
    def dropped_words(self) -> frozenset[str]:
        """The words that a file which is still there no longer holds, such as the name in an import."""
        dropped: set[str] = set()
        for edit in self.files:
            if edit.after and edit.removed_text:
                dropped |= words_of(edit.removed_text) - words_of(edit.new_text)
        return frozenset(dropped)

    def was_moved(self, deleted: Edit) -> bool:
        """Whether a deleted file's content is now in other files."""
        if deleted.before and deleted.before.digest in self._new_digests:
            return True
        words = words_of(deleted.old_text)
        return bool(words) and share_kept(words, self.added_words) >= 0.8

    def in_the_input(self, needles: Collection[str]) -> set[str]:
        """Return those of a few texts that the input already holds, in a file or in a file's name."""
        missing = {needle.encode(errors="surrogateescape"): needle for needle in needles}
        for path, entry in self.before.items():
            if not missing:
                break
            content = path.encode(errors="surrogateescape")
            if entry.size <= MAX_FILE_BYTES:
                content += b"\n" + entry.read()
            missing = {raw: needle for raw, needle in missing.items() if raw not in content}
        return set(needles) - set(missing.values())

    @cached_property
    def _new_digests(self) -> frozenset[str]:
        return frozenset(change.after.digest for change in self.changes if change.after)

    def _read(self, change: workspace.Change) -> None:
        if self._room < 0 or len(self.files) >= MAX_CHANGED_FILES:
            self.unread.append(change.path)
            return
        old_text = new_text = ""
        was_too_large = change.before is not None and change.before.size > MAX_FILE_BYTES
        if not was_too_large:
            old_text = self._text(change.before)
            new_text = self._text(change.after)
        self.files.append(Edit(change.path, change.before, change.after, old_text, new_text))

    def _text(self, entry: Entry | None) -> str:
        if entry is None or entry.kind != "file" or entry.size > MAX_FILE_BYTES:
            return ""
        content = entry.read()
        if b"\0" in content:
            self._room -= len(content) // 100  # No rule looks into it, so it costs only the reading.
            return ""
        self._room -= max(len(content), content.count(b"\n") * _BYTES_CHARGED_FOR_A_LINE)
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _rank(change: workspace.Change) -> tuple[bool, bool, int]:
    size = max(side.size for side in change.sides)
    return change.before is None, not paths.has_test_name(change.path), size


def _lines_only_in(text: str, other: str) -> str:
    others = {line.strip() for line in other.split("\n")}
    return "\n".join(line for line in text.split("\n") if line.strip() not in others)


def _words_of_all(texts: Iterable[str]) -> frozenset[str]:
    return words_of("\n".join(texts))
