"""The fixes that show whether a case's tests are strong and fair: wrong, partial and other valid ones."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.environment import SOLVE_SCRIPT
from codegenie.core.tree import Delta, Entry, below, printable
from codegenie.grading.suts_tests import TEST_FILE

MAX_PARTIAL_FIXES = 8
MAX_SPLIT_LINES = 5_000  # A longer file is one part.
_NEAR_LINES = 3  # Changes with no more than twice as many lines between them are one part.
_PROSE = re.compile(
    r"\.(md|rst|adoc)$|(^|/)(docs?/|(changes|changelog|news|authors|readme|history)[^/]*$)", re.I
)
_NO_BEHAVIOUR = re.compile(
    rb"\s*(#\s|#$|//|$|import |from \S+ import |use )"
)  # a comment, a blank or an import


@dataclass(frozen=True)
class Fix:
    """An answer that is known in advance. Only a valid one should pass."""

    kind: Literal["wrong", "partial", "valid"]
    name: str
    delta: Delta


def other_fixes(case: Case) -> list[Fix]:
    """Return the folders of expected/wrong/ and expected/valid/, and the reference less each of its parts."""
    return [*_kept(case, "wrong"), *_kept(case, "valid"), *_partial(case)]


def _kept(case: Case, kind: Literal["wrong", "valid"]) -> Iterator[Fix]:
    files = below(case.expected, kind)
    for name in sorted({path.partition("/")[0] for path in files if "/" in path}):
        yield Fix(kind, f"expected/{kind}/{printable(name)}", below(files, name))


def _partial(case: Case) -> list[Fix]:
    """A change to prose, comments, imports or tests needs no test of its own, so it is no part."""
    if SOLVE_SCRIPT in case.expected:
        return []
    reference = reference_fix(case).delta
    partial = []
    for path, after in sorted(reference.items()):
        before = case.input.get(path)
        if before == after or _PROSE.search(path) or TEST_FILE.search(path):
            continue
        for where, without in _without_each_part(before, after):
            name = f"the reference fix without its change to {printable(path)}{where}"
            partial.append(Fix("partial", name, {**reference, path: without}))
    if len(partial) < 2:  # Leaving out the only part is what noop does.
        return []
    return partial[:MAX_PARTIAL_FIXES]


def _without_each_part(before: Entry | None, after: Entry | None) -> Iterator[tuple[str, Entry | None]]:
    """Yield where each part of a file's change is, and the file with all the other parts."""
    if after is not None and after.kind == "dir":
        return
    if before is None or after is None or not (_can_be_split(before) and _can_be_split(after)):
        yield "", before
        return
    old = before.read().splitlines(keepends=True)
    new = after.read().splitlines(keepends=True)
    for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_NEAR_LINES):
        changes = [change for change in hunk if change[0] != "equal"]
        changed_lines = [line for _, a, b, c, d in changes for line in old[a:b] + new[c:d]]
        if all(_NO_BEHAVIOUR.match(line) for line in changed_lines):
            continue
        _, old_start, _, new_start, _ = changes[0]
        _, _, old_end, _, new_end = changes[-1]
        content = b"".join(new[:new_start] + old[old_start:old_end] + new[new_end:])
        yield f" at line {new_start + 1}", replace(Entry.of(content), mode=after.mode)


def _can_be_split(entry: Entry) -> bool:
    return entry.kind == "file" and entry.size < 2**20 and entry.read().count(b"\n") <= MAX_SPLIT_LINES
