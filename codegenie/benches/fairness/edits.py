"""A commit's edits to its code and to its tests, as text."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from codegenie.benches import parts
from codegenie.core.tree import Entry, Tree, below

MAX_FILE_BYTES = 2**20  # A larger file is data, which nobody needs to be told about.
_MAX_INPUT_BYTES = 64 * 2**20
_PROSE = re.compile(
    r"(?i)\.(md|rst|adoc|txt)$|(^|/)(docs?|changelog(\.d)?|changes|news|newsfragments)/"
    r"|(^|/)(changes|changelog|news|history|release.?notes|authors|readme|contributors)[^/.]*$"
)


def is_prose(path: str) -> bool:
    """Say whether a file is for people. requirements.txt only looks so."""
    return bool(_PROSE.search(path)) and "requirements" not in path


def text_of(entry: Entry | None) -> str:
    """Return a file's text. One that is absent or too large has none."""
    if entry is None or entry.size > MAX_FILE_BYTES:
        return ""
    return entry.read().decode("utf-8-sig", errors="replace")


def parse_python(text: str) -> ast.Module | None:
    """Return the syntax tree of Python code, or None if this Python cannot read it."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None


@dataclass(frozen=True)
class Edit:
    """One file before and after a commit."""

    path: str
    old: str
    new: str

    @cached_property
    def added_lines(self) -> dict[int, str]:
        """The lines that the old file has fewer of, or none of, by their numbers in the new one."""
        from rapidfuzz.distance import Indel

        old = [line.strip() for line in self.old.split("\n")]
        new = [line.strip() for line in self.new.split("\n")]
        inserted = [step.dest_pos for step in Indel.editops(old, new) if step.tag == "insert"]
        return {place + 1: new[place] for place in inserted if new[place]}

    @property
    def undone(self) -> "Edit":
        """The opposite edit, which adds the lines that this one removes."""
        return Edit(self.path, self.new, self.old)

    @cached_property
    def syntax(self) -> ast.Module | None:
        """The new file's syntax tree, if it is Python."""
        if not self.path.endswith(".py"):
            return None
        return parse_python(self.new)

    def added_nodes(self) -> Iterator[ast.AST]:
        """Yield the nodes of a Python file that start or end on an added line."""
        assert self.syntax is not None
        for node in ast.walk(self.syntax):
            lines = {getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)}
            if not lines.isdisjoint(self.added_lines):
                yield node


class Edits:
    """What a case's reference fix and its hidden tests change in its input."""

    def __init__(self, start: Tree, expected: Tree) -> None:
        self._start = start
        self.code: list[Edit] = []
        self.tests: list[Edit] = []
        self.prose: list[Edit] = []
        for path, entry in below(expected, "solution").items():
            edit = Edit(path, text_of(start.get(path)), text_of(entry))
            if is_prose(path):
                self.prose.append(edit)
            elif parts.is_rust(path):
                self._add_rust(edit)
            else:
                self.code.append(edit)
        for path, entry in below(expected, "hidden").items():
            self.tests.append(Edit(path, text_of(start.get(path)), text_of(entry)))
        for path, entry in below(expected, parts.FOLDER).items():
            if parts.is_rust(path):
                self.tests.append(Edit(path, _rust_part(path, text_of(start.get(path))), text_of(entry)))

    @cached_property
    def input_text(self) -> str:
        """The text of all that the SUT starts from, up to a limit."""
        texts = []
        room = _MAX_INPUT_BYTES
        for entry in self._start.values():
            if entry.size <= min(room, MAX_FILE_BYTES):
                texts.append(text_of(entry))
                room -= entry.size
        return "\n".join(texts)

    def _add_rust(self, edit: Edit) -> None:
        """A Rust file holds its own tests, which are no part of the fix."""
        with suppress(ValueError):
            old = parts.with_part(edit.path, edit.old, "")
            edit = Edit(edit.path, old, parts.with_part(edit.path, edit.new, ""))
        self.code.append(edit)


def _rust_part(path: str, text: str) -> str:
    with suppress(ValueError):
        return parts.with_part(path, "", text)
    return ""


def added_text(edits: list[Edit]) -> str:
    """Return the added lines of several files as one text."""
    return "\n".join(line for edit in edits for line in edit.added_lines.values())
