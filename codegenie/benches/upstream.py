"""The files of a case that stay upstream: its input, and what expected/upstream.toml takes from releases.

Loading a bench reads only the pointers. They are followed when a case is set up, or shown.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from codegenie.benches.hunks import Hunk, spliced
from codegenie.benches.toml_text import as_toml
from codegenie.benches.validation import validate
from codegenie.core.case import RelativePath, SourcePin
from codegenie.core.environment import UPSTREAM_LIST
from codegenie.core.errors import BenchCaseLoadError
from codegenie.core.files import MAX_TEXT_BYTES, parse_toml
from codegenie.core.model import Model
from codegenie.core.tree import Entry, Tree, below, escapes, overlay

if TYPE_CHECKING:
    from codegenie.benches.cases import Case

_HEADER = b"# Files of expected/ that come from source releases. See docs/formats.md.\n"
_REMEDY = "Correct it: see docs/formats.md."


def _normal_hunk(text: str) -> str:
    return str(Hunk.parse(text))


def _plain_path(path: str) -> str:
    if escapes(path):
        raise ValueError("write the path of a file, with no empty or '.' step")
    return path


HunkHeader = Annotated[str, AfterValidator(_normal_hunk)]
FilePath = Annotated[RelativePath, AfterValidator(_plain_path)]


class Taken(Model):
    """One file that a folder of expected/ takes from a release: all of it, or its hunks in the input's."""

    into: str = Field(pattern=r"^(solution|hidden|(wrong|valid)/\w[\w.+-]*)$")
    release: SourcePin
    path: FilePath
    hunks: tuple[HunkHeader, ...] = ()

    def made_from(self, start: Tree) -> Entry:
        """Return the file for a case with this input. Raise ValueError if it cannot be made."""
        from codegenie.sandbox.releases import files_of  # Most benches point at no release.

        theirs = files_of(self.release).get(self.path)
        if theirs is None:
            raise ValueError(f"{self.release.split()[0]} has no such file")
        if not self.hunks:
            return theirs
        if self.path not in start:
            raise ValueError("it has hunks, and the input has no such file")
        return Entry.of(spliced(start[self.path].read(), theirs.read(), map(Hunk.parse, self.hunks)))


class _List(Model):
    file: tuple[Taken, ...] = ()


def list_of(taken: Iterable[Taken]) -> Entry:
    """Return the expected/upstream.toml that names these files."""
    tables = [each.model_dump(exclude_defaults=True) for each in taken]
    return Entry.of(_HEADER + as_toml({"file": tables}))


def taken_by(case: "Case") -> tuple[Taken, ...]:
    """Read a case's expected/upstream.toml. Without `input_from`, a file of that name means nothing."""
    if not points_upstream(case):
        return ()
    origin = _list_path(case)
    file = case.expected[UPSTREAM_LIST]
    if file.size > MAX_TEXT_BYTES:
        raise BenchCaseLoadError(f"{origin} is larger than {MAX_TEXT_BYTES // 2**20} MiB.", _REMEDY)
    fields = parse_toml(file.read().decode("utf-8-sig", errors="replace"), origin, BenchCaseLoadError)
    taken = validate(_List, fields, origin, BenchCaseLoadError).file
    places = set(case.expected)
    for each in taken:
        place = f"{each.into}/{each.path}"
        if place in places:
            raise BenchCaseLoadError(
                f"{origin} gives expected/{place} a second time.", "Keep one of the two."
            )
        places.add(place)
    return taken


def points_upstream(case: "Case") -> bool:
    """Say whether a case has files in expected/ that are still to be fetched."""
    return case.spec.input_from is not None and UPSTREAM_LIST in case.expected


def with_upstream_files(case: "Case") -> "Case":
    """Return a case with files in place of its pointers. Releases are downloaded once, into the cache."""
    if case.spec.input_from is None:
        return case
    from codegenie.sandbox.releases import files_of  # Most benches point at no release.

    start = overlay(files_of(case.spec.input_from), case.input)
    fetched = {}
    for each in taken_by(case):
        try:
            fetched[f"{each.into}/{each.path}"] = each.made_from(start)
        except ValueError as cause:
            raise BenchCaseLoadError(f"{_list_path(case)}: {each.path}: {cause}.", _REMEDY) from cause
    own = {path: entry for path, entry in case.expected.items() if path != UPSTREAM_LIST}
    case = replace(case, input=start, expected=overlay(own, fetched))
    if case.spec.hidden_dir:
        return replace(case, hidden_elsewhere=overlay(case.hidden_elsewhere, below(fetched, "hidden")))
    return replace(case, hidden=overlay(case.hidden, below(fetched, "hidden")))


def _list_path(case: "Case") -> Path:
    return case.folder / "expected" / UPSTREAM_LIST
