"""Parse source files with tree-sitter, which the `pairs` extra installs."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_SOURCE_BYTES = 4 * 2**20

_SUFFIXES = {
    "python": ".py .pyi",
    "javascript": ".js .mjs .cjs .jsx",
    "typescript": ".ts .mts .cts .tsx",
    "c": ".c .h",
    "cpp": ".cpp .cc .cxx .hpp .hh .hxx",
    "java": ".java",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    """The language that a file's name implies, or None when there is no parser for it."""
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def parse(path: str, source: bytes) -> Node | None:
    """The root of a file's syntax tree, or None when there is no parser for its language."""
    language, suffix = language_of(path), PurePosixPath(path).suffix.lower()
    if language is None:
        return None
    entry = "language"
    if language == "typescript":
        entry = "language_tsx" if suffix == ".tsx" else "language_typescript"
    # A header may be C or C++, and the C++ grammar reads nearly all of both.
    return _parser("cpp" if suffix == ".h" else language, entry).parse(source).root_node


@cache
def _parser(language: str, entry: str) -> Parser:
    try:
        from tree_sitter import Language, Parser

        grammar = importlib.import_module(f"tree_sitter_{language}")
    except ImportError as error:
        raise CodegenieError(
            f"`codegenie pairs` needs its parsers, and {error.name} is not installed",
            remedy="Install the extra: pip install '.[pairs]', in codegenie's checkout",
        ) from error
    return Parser(Language(getattr(grammar, entry)()))


def walk(root: Node) -> Iterator[Node]:
    """Every node in source order, without recursion: generated code nests deeper than Python's stack."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def ancestors(node: Node) -> list[Node]:
    """The nodes around one, innermost first."""
    found = []
    while parent := node.parent:
        found.append(node := parent)
    return found


def text(node: Node | None) -> str:
    """A node's source text."""
    return (node.text or b"").decode(errors="replace") if node else ""


def lines(node: Node) -> range:
    """The lines that a node covers, counted from 1."""
    return range(node.start_point[0] + 1, node.end_point[0] + 2)
