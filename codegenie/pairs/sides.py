"""A pair's two sets of files, and its labels resolved against each set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from codegenie.core.digests import value_digest
from codegenie.core.tree import digest_of, scan
from codegenie.pairs.catalog import ListedPair, PairInvalid
from codegenie.pairs.functions import Function, definitions, named
from codegenie.pairs.models import SIDES, Row
from codegenie.pairs.rubric.labels import SideLabels, SideName, Span, Target, mentions
from codegenie.pairs.syntax import (
    MAX_SOURCE_BYTES,
    Node,
    TooCostlyToParse,
    check_parse_cost,
    language_of,
    parse,
)

Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Sides:
    """A pair that is ready to be scanned."""

    listed: ListedPair
    files: Mapping[SideName, Files]
    labels: Mapping[SideName, SideLabels]

    @property
    def language(self) -> str:
        """The language of the first labelled function, else of the first file that has one, else "other"."""
        paths: list[str] = []
        for target in self.labels["vulnerable"].targets:
            paths.extend(span.path for span in target.spans)
        paths.extend(self.files["vulnerable"])
        for path in paths:
            language = language_of(path)
            if language is not None:
                return language
        return "other"

    @property
    def digest(self) -> str:
        """The digest of the code and the labels. It shows whether two results are about the same pair."""
        file_digests = {}
        for side in SIDES:
            file_digests[side] = {path: digest_of(content) for path, content in self.files[side].items()}
        labels = self.listed.pair.model_dump(include={"provenance", "split", "review_tier", "expected"})
        return value_digest([file_digests, labels])


def read_vendored(listed: ListedPair) -> Sides:
    """Read a pair from the folders `<id>/vulnerable` and `<id>/fixed` beside its catalog."""
    return resolve(listed, {side: _read_side(listed, side) for side in SIDES})


def _read_side(listed: ListedPair, side: SideName) -> Files:
    folder = listed.catalog.parent / listed.pair.id / side
    missing = listed.invalid(f"{folder} is missing or empty.", f"Put the {side} side's files there.")
    if not folder.is_dir():
        raise missing
    try:
        tree = scan(folder, PairInvalid)
    except PairInvalid as error:
        raise listed.invalid(error.problem, error.remedy) from error
    if not tree:
        raise missing
    if sum(entry.size for entry in tree.values()) > MAX_SOURCE_BYTES:
        raise listed.invalid(
            f"{folder} holds more than {MAX_SOURCE_BYTES // 2**20} MiB.", "Keep only what the function needs."
        )
    files = {path: entry.read() for path, entry in tree.items()}
    require_parsable(listed, side, files)
    return files


def require_parsable(listed: ListedPair, side: SideName, files: Files) -> None:
    """Refuse a side with a file that would stall the parser. Call it before the side's first parse."""
    for path, content in files.items():
        try:
            check_parse_cost(path, content)
        except TooCostlyToParse as error:
            raise listed.invalid(f"the {side} side's {error.problem}", error.remedy) from error


def resolve(listed: ListedPair, files: Mapping[SideName, Files]) -> Sides:
    """Find each row's function on both sides. Refuses a pair on which no detector could be right."""
    if _code_of(files["vulnerable"]) == _code_of(files["fixed"]):
        raise listed.invalid("its two sides are identical.", "Include the code that the fix changed.")
    for row in listed.pair.expected:
        _require_findable_sink(listed, row, files["vulnerable"])
    labels = {side: _resolve_side(listed.pair.expected, side, files[side]) for side in SIDES}
    return Sides(listed, files, labels)


def code_lines(source: bytes) -> list[bytes]:
    """Return the lines that are not blank, so that code compares equal wherever in a file it stands."""
    return [line.rstrip() for line in source.split(b"\n") if line.strip()]


def _code_of(files: Files) -> dict[str, list[bytes]]:
    return {path: code_lines(content) for path, content in files.items()}


def _require_findable_sink(listed: ListedPair, row: Row, vulnerable: Files) -> None:
    """Refuse a row that only its sink can match, when that sink is not in the code."""
    if row.sink is None or row.function or row.rule_id:
        return
    if not any(mentions(content, row.sink) for content in vulnerable.values()):
        raise listed.invalid(
            f"the sink {row.sink!r} is unknown: the vulnerable side does not mention it.",
            "Correct the sink, or give the row a function or a rule_id.",
        )


def _resolve_side(rows: Iterable[Row], side: SideName, files: Files) -> SideLabels:
    roots: dict[str, Node] = {}
    functions: list[Function] = []
    for path, content in files.items():
        root = parse(path, content)
        if root is not None:
            roots[path] = root
            functions.extend(definitions(path, root))

    targets = []
    labelled: list[Function] = []
    for row in rows:
        found = _definitions_for(row, functions)
        targets.append(_target(row, found))
        labelled.extend(found)
    any_unresolved = any(target.unresolved for target in targets)

    broken_functions = {function.path for function in labelled if function.node.has_error}
    parse_failed = []
    for path, root in roots.items():
        failed = root.has_error
        # Macros make valid C look wrong to a parser with no preprocessor, so only labelled functions count.
        if language_of(path) in ("c", "cpp") and not any_unresolved:
            failed = path in broken_functions
        if failed:
            parse_failed.append(path)
    return SideLabels(
        side=side,
        targets=tuple(targets),
        parse_failed=tuple(parse_failed),
        language_unsupported=any_unresolved and not roots,
    )


def _definitions_for(row: Row, functions: Iterable[Function]) -> list[Function]:
    """Return a row's function with its overloads. A name in two classes, or in two files, finds nothing."""
    if row.function is None:
        return []
    found = named(functions, row.function)
    distinct = {(function.path, function.name) for function in found}
    if len(distinct) > 1:
        return []
    return found


def _target(row: Row, functions: list[Function]) -> Target:
    spans = [
        Span(path=function.path, first=function.lines[0], last=function.lines[-1]) for function in functions
    ]
    return Target(
        cwe=int(row.cwe.removeprefix("CWE-")),
        function=row.function,
        sink=row.known_sink,
        rule_ids=row.rule_id,
        spans=tuple(spans),
    )
