"""Telling the tests of an advisory's flaw from the other new tests of the release that fixes it."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from codegenie.benches.fairness.edits import Edit, text_of
from codegenie.core.tree import Tree
from codegenie.importing.osv.advisories import Advisory
from codegenie.importing.source import Skip
from codegenie.mining.python.functions import Function

# With more deciding tests than this, some name shares a word with any advisory by chance.
MAX_FUNCTIONS_TO_CHOOSE_FROM = 12
_RARE_SHARE = 0.05
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STEM_LETTERS = 6
_PLAIN_WORDS = """
    test tests the and for not with without that this when from can does has have into only should are was
    use uses using used will would which also all any but its may via before after version issue
"""


def functions_about(
    advisory: Advisory, deciding: Iterable[Function], start: Tree, new: Tree
) -> list[Function]:
    """Return the deciding tests that name the advisory, or else those whose names are most like its text."""
    texts = dict(_changed_texts(deciding, start, new))
    if not texts:
        raise Skip("its fixed release has no new test that fails without it")
    naming = [function for function, text in texts.items() if _names(advisory, text)]
    if naming:
        return naming
    if len(texts) <= MAX_FUNCTIONS_TO_CHOOSE_FROM:
        telling = _stems_in(advisory.text) - _stems_in(_PLAIN_WORDS) - _usual_stems(start)
        shared = {function: len(_stems_in(function.name) & telling) for function in texts}
        most = max(shared.values())
        if most:
            return [function for function, count in shared.items() if count * 2 > most]
    raise Skip("nothing shows which of the new tests of its fixed release are about this flaw")


def _changed_texts(functions: Iterable[Function], start: Tree, new: Tree) -> Iterator[tuple[Function, str]]:
    """Yield each function that the release adds or changes, with the lines that it adds there."""
    edits: dict[str, Edit] = {}
    for function in functions:
        path = function.path
        edit = edits.setdefault(path, Edit(path, text_of(start.get(path)), text_of(new[path])))
        added = [edit.added_lines[line] for line in _lines_of(function, edit) if line in edit.added_lines]
        if added:
            yield function, "\n".join(added)


def _lines_of(function: Function, edit: Edit) -> range:
    node: ast.AST | None = edit.syntax
    for name in (*function.classes, function.name):
        inner = getattr(node, "body", [])
        node = next((each for each in inner if getattr(each, "name", None) == name), None)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return range(0)
    first = min(each.lineno for each in [node, *node.decorator_list])
    return range(first, (node.end_lineno or first) + 1)


def _usual_stems(start: Tree) -> set[str]:
    """A word in the names of many old tests is the library's subject, and says nothing of a flaw."""
    sources = [text_of(entry) for path, entry in start.items() if path.endswith(".py")]
    names = [name for source in sources for name in re.findall(r"\bdef (test\w*)", source)]
    uses = Counter(stem for name in names for stem in _stems_in(name))
    return {stem for stem, count in uses.items() if count > max(2, _RARE_SHARE * len(names))}


def _stems_in(text: str) -> set[str]:
    words = [word.lower() for word in _WORD.findall(text) if len(word) > 2]
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in words}


def _names(advisory: Advisory, text: str) -> bool:
    """An id is also written as cve_2024_1234, and is the start of other ids."""
    patterns = ["[-_]?".join(map(re.escape, each.split("-"))) for each in advisory.ids]
    return any(re.search(rf"{pattern}(?![a-z0-9])", text, re.IGNORECASE) for pattern in patterns)
