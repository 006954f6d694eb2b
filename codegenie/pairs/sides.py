"""A pair's two sets of files, and its labels resolved against each."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from codegenie.core.digests import value_digest
from codegenie.core.tree import digest_of, scan
from codegenie.pairs.catalog import Listed, PairInvalid
from codegenie.pairs.functions import Function, definitions, named
from codegenie.pairs.models import SIDES, Row
from codegenie.pairs.rubric.labels import SideLabels, SideName, Span, Target, mentions
from codegenie.pairs.syntax import MAX_SOURCE_BYTES, language_of, parse

if TYPE_CHECKING:
    from tree_sitter import Node

Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Sides:
    """A pair that is ready to be scanned."""

    listed: Listed
    files: Mapping[SideName, Files]
    labels: Mapping[SideName, SideLabels]

    @property
    def language(self) -> str:
        """The language of the first labelled function, else of the first file that has one."""
        paths = [span.path for target in self.labels["vulnerable"].targets for span in target.spans]
        return next(filter(None, map(language_of, [*paths, *self.files["vulnerable"]])), "other")

    @property
    def digest(self) -> str:
        """Covers the code and the labels, so that two results can be shown to be about the same pair."""
        files = {side: {p: digest_of(data) for p, data in self.files[side].items()} for side in SIDES}
        pair = self.listed.pair.model_dump(include={"provenance", "split", "review_tier", "expected"})
        return value_digest([files, pair])


def read_vendored(listed: Listed) -> Sides:
    """Read a pair from the folders `<id>/vulnerable` and `<id>/fixed` beside its catalog."""
    return resolve(listed, {side: _read_side(listed, side) for side in SIDES})


def _read_side(listed: Listed, side: SideName) -> Files:
    folder = listed.catalog.parent / listed.pair.id / side
    try:
        tree = scan(folder, PairInvalid) if folder.is_dir() else {}
    except PairInvalid as error:
        raise listed.invalid(error.problem, error.remedy) from error
    if not tree:
        raise listed.invalid(f"{folder} is missing or empty.", f"Put the {side} side's files there.")
    if sum(entry.size for entry in tree.values()) > MAX_SOURCE_BYTES:
        raise listed.invalid(
            f"{folder} holds more than {MAX_SOURCE_BYTES // 2**20} MiB.", "Keep what the function needs."
        )
    return {path: entry.read() for path, entry in tree.items()}


def write_folder(folder: Path, files: Files) -> None:
    """Create a folder that appears only once it is whole."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        for path, data in files.items():
            target = Path(scratch, "draft", path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        Path(scratch, "draft").rename(folder)


def resolve(listed: Listed, files: Mapping[SideName, Files]) -> Sides:
    """Find each row's function on both sides. Refuses a pair on which no detector could be right."""
    vulnerable, fixed = ({path: code_lines(data) for path, data in files[side].items()} for side in SIDES)
    if vulnerable == fixed:
        raise listed.invalid("its two sides are identical.", "Include the code that the fix changed.")
    for row in listed.pair.expected:
        by_sink_alone = row.sink if not row.function and not row.rule_id else None
        if by_sink_alone and not any(mentions(data, by_sink_alone) for data in files["vulnerable"].values()):
            raise listed.invalid(
                f"the sink {row.sink!r} is unknown: the vulnerable side does not mention it.",
                "Correct it, or give the row a function or a rule_id.",
            )
    return Sides(listed, files, {side: _labels(listed, side, files[side]) for side in SIDES})


def code_lines(source: bytes) -> list[bytes]:
    """The lines that are not blank, so that code compares equal wherever in a file it stands."""
    return [line.rstrip() for line in source.split(b"\n") if line.strip()]


def _labels(listed: Listed, side: SideName, files: Files) -> SideLabels:
    roots = {path: root for path, data in files.items() if (root := parse(path, data))}
    functions = [function for path, root in roots.items() for function in definitions(path, root)]
    rows = listed.pair.expected
    found = [_unambiguous(functions, row.function) if row.function else [] for row in rows]
    targets = tuple(map(_target, rows, found))
    lost = any(target.unresolved for target in targets)
    labelled = [function for group in found for function in group]
    return SideLabels(
        side=side,
        targets=targets,
        parse_failed=tuple(path for path, root in roots.items() if _broken(path, root, labelled, lost)),
        language_unsupported=lost and not roots,
    )


def _unambiguous(functions: Iterable[Function], label: str) -> list[Function]:
    """Overloads share a label; `run` in two classes, or in two files, does not resolve."""
    found = named(functions, label)
    return found if len({(function.path, function.name) for function in found}) == 1 else []


def _target(row: Row, functions: list[Function]) -> Target:
    return Target(
        cwe=int(row.cwe.removeprefix("CWE-")),
        function=row.function,
        sink=row.known_sink,
        rule_ids=row.rule_id,
        spans=tuple(Span(path=f.path, first=f.lines[0], last=f.lines[-1]) for f in functions),
    )


def _broken(path: str, root: Node, labelled: list[Function], lost: bool) -> bool:
    if language_of(path) not in ("c", "cpp") or lost:
        return root.has_error
    # Macros make valid C look wrong to a parser with no preprocessor, so only the labelled function counts.
    return any(function.node.has_error for function in labelled if function.path == path)
