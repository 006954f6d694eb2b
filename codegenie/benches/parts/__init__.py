"""Hidden parts: what belongs to the tests in a file that also belongs to the answer.

pyproject.toml holds pytest's settings beside the dependencies, and a Rust file holds tests beside its code.
Such a file cannot be hidden whole. Its part is written into the answer's version, and the rest is kept.
"""

import posixpath
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from codegenie.benches.parts import rust, settings
from codegenie.core.errors import BenchCaseLoadError
from codegenie.core.tree import Entry, Tree, printable

FOLDER = "hidden-parts"  # in a case's expected/
MAX_BYTES = 2**20  # of one file
MAX_CHANGED_BYTES = 8 * 2**20  # of all the files with a part that one answer has changed
EMPTY = Entry.of(b"")


def can_have_part(path: str) -> bool:
    """Say whether it is known which part of a file with this name belongs to the tests."""
    return is_rust(path) or posixpath.basename(path) in settings.FORMATS


def is_rust(path: str) -> bool:
    """Say whether a path names a Rust source file."""
    return path.endswith(".rs")


def text_of(entry: Entry) -> str:
    """Return a file's text. Raise ValueError unless it is a file in UTF-8 that is small enough to parse."""
    if entry.kind != "file" or entry.size > MAX_BYTES:
        raise ValueError(f"it is not a file of at most {MAX_BYTES // 2**20} MiB")
    return entry.read().decode("utf-8-sig")


def with_part(path: str, text: str, source: str) -> str:
    """Return `text` with the tests' part of `source` in place of its own. Raise ValueError for bad syntax."""
    if is_rust(path):
        return rust.with_tests(text, source)
    try:
        return settings.FORMATS[posixpath.basename(path)].with_settings(text, source)
    except RecursionError as cause:
        raise ValueError("it is nested too deeply") from cause


def require_valid(parts: Tree, folder: Path) -> None:
    """Raise unless each of a case's parts can be written into an answer."""
    for path, entry in parts.items():
        where = folder / "expected" / FOLDER / printable(path)
        if not can_have_part(path):
            raise BenchCaseLoadError(
                f"{where} is of no kind that has a part for tests.",
                f"Move it to expected/hidden/. Only {', '.join(settings.FORMATS)} and *.rs have parts.",
            )
        try:
            text = text_of(entry)
            if not is_rust(path):  # Any text will do for Rust, and it is slow to parse.
                with_part(path, "", text)
        except ValueError as cause:
            raise BenchCaseLoadError(f"{where} cannot be read: {cause}.", "Correct the file.") from cause


def completed_files(parts: Tree, start: Tree, answer: Tree) -> dict[str, Entry]:
    """Return the answer's version of each file that has a part, with that part written into it.

    A file that cannot be parsed, or that is past the limits, counts as empty. So no answer keeps its own
    tests or settings by making them unreadable. `start` is the workspace as the SUT got it.
    """
    files = {}
    room = MAX_CHANGED_BYTES
    for part_path, part in parts.items():
        path = _place_of(part_path, parts, answer)
        if path is None:
            continue
        own = answer.get(path, EMPTY)
        if own != start.get(path):
            room -= own.size
            if room < 0:
                own = EMPTY
        files[path] = _completed(path, own, text_of(part))
    return files


def _place_of(path: str, parts: Tree, answer: Tree) -> str | None:
    """Return where in an answer a part belongs, if anywhere."""
    if path in answer or posixpath.basename(path) in settings.OF_PYTEST:
        return path
    if is_rust(path):
        moved = rust.other_file_of_module(path)
        if moved in answer and moved not in parts:
            return moved
    return None  # A manifest of nothing but test settings would break the build of the packages around it.


def _completed(path: str, own: Entry, part: str) -> Entry:
    with suppress(ValueError):
        text = with_part(path, text_of(own), part)
        return replace(Entry.of(text.encode()), mode=own.mode)
    return Entry.of(with_part(path, "", part).encode())
