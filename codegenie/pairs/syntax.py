"""Parse source files with tree-sitter, which the `pairs` extra installs."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    import tree_sitter

MAX_SOURCE_BYTES = 4 * 2**20

_SUFFIXES = {
    "python": (".py", ".pyi"),
    "javascript": (".js", ".mjs", ".cjs", ".jsx"),
    "typescript": (".ts", ".mts", ".cts", ".tsx"),
    "c": (".c", ".h"),
    "cpp": (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx"),
    "java": (".java",),
}


class Node:
    """A node of a syntax tree, with links to its parent and its siblings.

    Tree-sitter keeps no such links. It searches down from the root for each one, so that asking for the
    parent of every node would take quadratic time.
    """

    __slots__ = ("_children", "_parsed", "next_sibling", "parent", "previous_sibling", "type")

    def __init__(self, parsed: tree_sitter.Node, parent: Node | None = None) -> None:
        self.type = parsed.type
        self.parent = parent
        self.previous_sibling: Node | None = None
        self.next_sibling: Node | None = None
        self._parsed = parsed
        self._children: list[Node] | None = None

    @property
    def children(self) -> list[Node]:
        """The node's children in source order, punctuation and keywords included."""
        if self._children is None:
            self._children = [Node(child, self) for child in self._parsed.children]
            for first, second in pairwise(self._children):
                first.next_sibling = second
                second.previous_sibling = first
        return self._children

    @property
    def named_children(self) -> list[Node]:
        """The node's children, without punctuation and keywords."""
        return [child for child in self.children if child._parsed.is_named]

    @property
    def named_child_count(self) -> int:
        """The number of `named_children`, found without listing them."""
        return self._parsed.named_child_count

    @property
    def previous_named_sibling(self) -> Node | None:
        """The nearest earlier sibling that is neither punctuation nor a keyword."""
        sibling = self.previous_sibling
        while sibling is not None and not sibling._parsed.is_named:
            sibling = sibling.previous_sibling
        return sibling

    @property
    def parent_type(self) -> str | None:
        """The type of the node's parent, or None for the root."""
        if self.parent is None:
            return None
        return self.parent.type

    @property
    def start_byte(self) -> int:
        """The offset of the node's first byte."""
        return self._parsed.start_byte

    @property
    def end_byte(self) -> int:
        """The offset just past the node's last byte."""
        return self._parsed.end_byte

    @property
    def lines(self) -> range:
        """The lines that the node covers, counted from 1."""
        first = self._parsed.start_point[0] + 1
        last = self._parsed.end_point[0] + 1
        return range(first, last + 1)

    @property
    def source(self) -> bytes:
        """The bytes that the node covers."""
        return self._parsed.text or b""

    @property
    def text(self) -> str:
        """The node's source, decoded."""
        return self.source.decode(errors="replace")

    @property
    def has_error(self) -> bool:
        """Whether the node holds a syntax error."""
        return self._parsed.has_error

    def field(self, name: str) -> Node | None:
        """Return the child in a field of the grammar, such as "body", to read. It has no sibling links."""
        child = self._parsed.child_by_field_name(name)
        if child is None:
            return None
        return Node(child, self)


def language_of(path: str) -> str | None:
    """Return the language that a file's name implies, or None when there is no parser for it."""
    suffix = PurePosixPath(path).suffix.lower()
    for language, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return language
    return None


def parse(path: str, source: bytes) -> Node | None:
    """Return the root of a file's syntax tree, or None when there is no parser for its language."""
    language = language_of(path)
    if language is None:
        return None
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".h":  # a header may be C or C++, and the C++ grammar reads nearly all of both
        parser = _parser("cpp", "language")
    elif suffix == ".tsx":
        parser = _parser(language, "language_tsx")
    elif language == "typescript":
        parser = _parser(language, "language_typescript")
    else:
        parser = _parser(language, "language")
    return Node(parser.parse(source).root_node)


@cache
def _parser(language: str, grammar_function: str) -> tree_sitter.Parser:
    try:
        from tree_sitter import Language, Parser

        package = importlib.import_module(f"tree_sitter_{language}")
    except ImportError as error:
        raise CodegenieError(
            f"`codegenie pairs` needs its parsers, and {error.name} is not installed.",
            "Install the extra in codegenie's checkout: pip install '.[pairs]'",
        ) from error
    grammar = getattr(package, grammar_function)()
    return Parser(Language(grammar))


def walk(root: Node) -> Iterator[Node]:
    """Yield every node in source order. There is no recursion: generated code outgrows Python's stack."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))
