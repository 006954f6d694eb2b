"""Notice when the hidden and protected tests are not what their files say."""

from __future__ import annotations

import ast
import functools
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from codegenie_guard import authors, imports, trust

_PLAIN_BASES = ("object", "TestCase", "IsolatedAsyncioTestCase")  # known to leave methods as written


class Definition(NamedTuple):
    """A function that a test file defines once and for all."""

    line: int
    decorated: bool  # by something other than a pytest mark


class TestFile:
    """The functions of one sealed test module, as its source defines them."""

    def __init__(self, path: str, module: object) -> None:
        self._name = trust.relative(path)
        self._module = module
        self._source = trust.read(trust.original(path) or os.devnull)
        self._definitions = dict(self._read(_parsed(self._source).body, ()))

    @functools.cached_property
    def _rebound(self) -> set[str]:
        """The names that the file may replace by itself. Finding them is slow, and seldom needed."""
        return {name for node in ast.walk(_parsed(self._source)) for name in _names_rebound(node)}

    def _read(self, body: list[ast.stmt], scope: tuple[str, ...]) -> Iterator[tuple[Any, Definition]]:
        counts = Counter(name for statement in body for name in _names_defined(statement))
        for node in body:
            if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                continue
            mangled = bool(scope) and node.name.startswith("__")
            if counts[node.name] > 1 or mangled:
                continue
            decorated = not all(map(_is_mark, node.decorator_list))
            if isinstance(node, ast.ClassDef):
                bases = [getattr(base, "attr", getattr(base, "id", "")) for base in node.bases]
                if not decorated and not node.keywords and all(base in _PLAIN_BASES for base in bases):
                    yield from self._read(node.body, (*scope, node.name))
            elif not decorated or node.name.startswith("test"):
                line = min(part.lineno for part in (node, *node.decorator_list))
                yield (*scope, node.name), Definition(line, decorated)

    def changes(self) -> Iterator[str]:
        """Name each function that is missing, replaced or hidden from collection."""
        for names, definition in self._definitions.items():
            if self._was_changed(names, definition) and self._rebound.isdisjoint(names):
                yield "::".join((str(self._name), *names))

    def _was_changed(self, names: tuple[str, ...], definition: Definition) -> bool:
        chain = [self._module]  # the module, any classes, then the function
        for name in names:
            chain.append(getattr(chain[-1], name, None))
        owner, function = chain[-2:]
        name = names[-1]
        if definition.decorated:
            # A decorator may replace a test by several, named after it.
            if function is None and any(other != name and other.startswith(name) for other in dir(owner)):
                return False
        elif any(map(_hides_from_collection, chain)) and "__test__" not in self._rebound:
            return True
        return not _is_intact(function, name, definition)

    def runs_as_written(self, item: Any) -> bool:
        """Tell whether this item is about to call the function that the file defines under its name."""
        classes = []
        if item.cls:
            classes = item.cls.__qualname__.split(".")
        names = (*classes, item.originalname)
        definition = self._definitions.get(names)
        if definition is None or _is_intact(item.obj, item.originalname, definition):
            return True
        return not self._rebound.isdisjoint(names)


def _parsed(source: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the file's import has given them already
        return ast.parse(source)


def _hides_from_collection(value: object) -> bool:
    return getattr(value, "__dict__", {}).get("__test__", True) is not True


def _is_intact(value: object, name: str, definition: Definition) -> bool:
    if (
        type(value) is FunctionType
        and _has_its_own_globals(value)
        and _is_as_defined(value.__code__, name, definition)
    ):
        return True
    if value is None or authors.by_the_sut(value):
        return False
    if definition.decorated:
        return True
    if not authors.by_the_bench(value):
        return False
    return _is_as_defined(authors.functions(value)[-1].__code__, name, definition)


def _has_its_own_globals(function: FunctionType) -> bool:
    return function.__globals__.get("__file__") == function.__code__.co_filename


def _is_as_defined(code: CodeType, name: str, definition: Definition) -> bool:
    return id(code) in imports.genuine and code.co_name == name and code.co_firstlineno == definition.line


def _is_mark(decorator: ast.expr) -> bool:
    if isinstance(decorator, ast.Call):
        decorator = decorator.func
    return "attr='mark'" in ast.dump(decorator)


def _names_defined(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement defines in its own scope, under any `if` or `try`."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield node.name
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _names_defined(child)


def _names_rebound(node: ast.AST) -> Iterator[str]:
    """Yield the names that the file may itself assign, delete, import over or hand to `mock.patch`."""
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        yield node.attr
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.rpartition(".")[2]
