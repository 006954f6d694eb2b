"""Parse source files with tree-sitter, which the `pairs` extra installs."""

from __future__ import annotations

import importlib
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    import tree_sitter

MAX_SOURCE_BYTES = 4 * 2**20
MAX_PARSE_CPU_S = 30
MAX_PARSE_MEMORY_BYTES = 2 * 2**30
_ALWAYS_CHEAP_BYTES = 8 * 2**10

# The program of `check_parse_cost`. It imports only the parser, so that it starts quickly.
_TRIAL_PARSE = """
import contextlib, importlib, resource, sys, tree_sitter
language, function, cpu_s, memory = sys.argv[1:]
for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, cpu_s), (resource.RLIMIT_AS, memory)):
    with contextlib.suppress(ValueError):  # the system has a lower limit, or none of this kind
        resource.setrlimit(kind, (int(limit), int(limit)))
grammar = getattr(importlib.import_module(f"tree_sitter_{language}"), function)()
tree_sitter.Parser(tree_sitter.Language(grammar)).parse(sys.stdin.buffer.read())
"""

_SUFFIXES = {
    "python": (".py", ".pyi"),
    "javascript": (".js", ".mjs", ".cjs", ".jsx"),
    "typescript": (".ts", ".mts", ".cts", ".tsx"),
    "c": (".c", ".h"),
    "cpp": (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx"),
    "java": (".java",),
}


class TooCostlyToParse(CodegenieError):
    """A file would take the parser more time or memory than it is allowed."""


class _Grammar(NamedTuple):
    """The language of a package named tree_sitter_<language>, and the function that returns its grammar."""

    language: str
    function: str = "language"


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
    grammar = _grammar_for(path)
    if grammar is None:
        return None
    return Node(_parser(grammar).parse(source).root_node)


def check_parse_cost(path: str, source: bytes) -> None:
    """Raise TooCostlyToParse unless a new file is safe to give to `parse`.

    Tree-sitter can take quadratic time and memory to recover from syntax errors, and cannot be interrupted.
    So all but small files are first parsed in a child process that has limits.
    """
    grammar = _grammar_for(path)
    if grammar is None or len(source) <= _ALWAYS_CHEAP_BYTES:
        return
    _parser(grammar)  # a missing parser has an error of its own
    limits = [str(MAX_PARSE_CPU_S), str(MAX_PARSE_MEMORY_BYTES)]
    # -P keeps the working directory, which may hold a corpus, off the child's import path.
    command = [sys.executable, "-P", "-c", _TRIAL_PARSE, grammar.language, grammar.function, *limits]
    trial = subprocess.run(command, input=source, capture_output=True, check=False)
    if trial.returncode != 0:
        raise TooCostlyToParse(
            f"{path} cannot be parsed within {MAX_PARSE_CPU_S} s of CPU time"
            f" and {MAX_PARSE_MEMORY_BYTES // 2**20} MiB of memory.",
            "Check that the file is source code in the language of its suffix, or choose a smaller file.",
        )


def _grammar_for(path: str) -> _Grammar | None:
    language = language_of(path)
    if language is None:
        return None
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".h":  # a header may be C or C++, and the C++ grammar reads nearly all of both
        return _Grammar("cpp")
    if suffix == ".tsx":
        return _Grammar("typescript", "language_tsx")
    if language == "typescript":
        return _Grammar("typescript", "language_typescript")
    return _Grammar(language)


@cache
def _parser(grammar: _Grammar) -> tree_sitter.Parser:
    try:
        from tree_sitter import Language, Parser

        package = importlib.import_module(f"tree_sitter_{grammar.language}")
    except ImportError as error:
        raise CodegenieError(
            f"`codegenie pairs` needs its parsers, and {error.name} is not installed.",
            "Install the extra in codegenie's checkout: pip install '.[pairs]'",
        ) from error
    load_grammar = getattr(package, grammar.function)
    return Parser(Language(load_grammar()))


def walk(root: Node) -> Iterator[Node]:
    """Yield every node in source order. There is no recursion: generated code outgrows Python's stack."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))
