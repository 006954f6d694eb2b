"""The texts, and the classes of exception, that a fix brings and that its hidden tests look for."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from codegenie.benches.fairness.edits import Edit, Edits, added_text
from codegenie.benches.fairness.names import WORD
from codegenie.benches.fairness.needs import Need

_GAP = "{…}"  # stands for a value that is put into a message
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-#0 +]*\d*(?:\.\d+)?[a-z]")
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`""")
_CODE = re.compile(r"\.(py|rs|go|[cm]?[jt]sx?|java|kt|rb|php|c|cc|cpp|pyx)$")
_PATTERN = re.compile(r"\\[bdsw]|\(\?")
_TOKEN = re.compile(r"-{0,2}[A-Za-z][\w.:/-]{2,}")
_RAISED = re.compile(r"\b(?:raise|throw new|warn\(.*,)\s+(?:\w+\.)*([A-Z]\w*)")
_SHORTEST_FRAGMENT = 5
_MAX_TEXT_CHARACTERS = 1000


def needed_texts(edits: Edits) -> Iterator[Need]:
    """Yield each new message or word of the fix that the added tests have, whole or in part."""
    sought = {text.replace("\\", "") for edit in edits.tests for text in _texts_in_test(edit)}
    all_sought = "\n".join(sought)
    for edit in edits.code:
        if not _CODE.search(edit.path):
            continue
        for text in _literals(edit):
            template = _PLACEHOLDER.sub(_GAP, text).strip()
            pieces = [piece.strip() for piece in template.split(_GAP) if WORD.search(piece)]
            if len(template) > _MAX_TEXT_CHARACTERS or _PATTERN.search(template):
                continue
            if _TOKEN.fullmatch(template):
                if template in sought and template not in edits.input_text:
                    yield Need(template, f"The exact text `{template}`.")
                continue
            new_pieces = [piece for piece in pieces if piece not in edits.input_text]
            fragments = [_shared_fragment(piece, sought, all_sought) for piece in new_pieces]
            if any(fragments):
                shown = template.replace("\n", "\\n")
                key = max(fragments, key=len).partition("\n")[0]
                yield Need(key, f"A message with the exact text `{shown}`.")


def needed_exceptions(edits: Edits) -> Iterator[Need]:
    """Yield each class that the fix newly raises or warns with, and that the added tests name."""
    named = set(WORD.findall(added_text(edits.tests)))
    raised: Counter[str] = Counter()
    for edit in edits.code:
        raised += Counter(_RAISED.findall(edit.new)) - Counter(_RAISED.findall(edit.old))
    for name in sorted(named.intersection(raised)):
        yield Need(name, f"It raises or warns with `{name}`.")


def _shared_fragment(piece: str, sought: set[str], all_sought: str) -> str:
    """Return the longest part of a message that a test has: a whole text of the test's, or several words."""
    fragments = [text for text in sought if len(text) >= _SHORTEST_FRAGMENT and text in piece]
    words = piece.split(" ")
    for start in range(len(words)):
        end = start
        while end < len(words) and " ".join(words[start : end + 1]) in all_sought:
            end += 1
        run = " ".join(words[start:end])
        is_telling = len(WORD.findall(run)) > 2 or run == piece
        if is_telling and len(run) >= _SHORTEST_FRAGMENT:
            fragments.append(run)
    return max(fragments, key=len, default="")


def _texts_in_test(edit: Edit) -> Iterator[str]:
    """A file that is not code may be a snapshot, all of which is expected."""
    if _CODE.search(edit.path):
        yield from _literals(edit)
    else:
        yield from edit.added_lines.values()


def _literals(edit: Edit) -> Iterator[str]:
    """Yield the strings on a file's added lines, but for its docstrings and comments."""
    if edit.syntax is None:
        code = [line for line in edit.added_lines.values() if not line.startswith(("//", "/*", "*", "# "))]
        for match in _QUOTED.finditer("\n".join(code)):
            yield match[0][1:-1]
        return
    nodes = list(edit.added_nodes())
    passed_over = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    passed_over |= {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in nodes:
        if id(node) in passed_over:
            continue
        if isinstance(node, ast.JoinedStr):
            yield "".join(_as_template(part) for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def _as_template(part: ast.expr) -> str:
    if isinstance(part, ast.Constant):
        return str(part.value)
    return "{}"
