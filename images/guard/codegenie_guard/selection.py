"""Tell the tests that the SUT wrote from the bench's, so that pytest can leave them out."""

from __future__ import annotations

import ast
import functools
from typing import Any

import pytest
from _pytest.doctest import DoctestItem

from codegenie_guard import trust

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def is_added_file(path: str) -> bool:
    """Tell whether the SUT added this file, and the case does not ask for it."""
    return trust.relative(path) in trust.plan().strangers


def is_added_test(item: Any) -> bool:
    """Tell whether the SUT added this test to a file of the input."""
    path = str(item.path)
    if trust.relative(path) not in trust.plan().edited or not path.endswith(".py"):
        return False
    before = _definitions(trust.original_content(path))
    now = _definitions(trust.read(path))
    if before is None or now is None:
        return False
    if isinstance(item, DoctestItem):
        name = _within_module(item.name, str(item.dtest.globs.get("__name__")))
        return ">>>" in now.get(name, "") and ">>>" not in before.get(name, "")
    if isinstance(item, pytest.Function):
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        name = ".".join([*classes, item.originalname])
        return name in now and name not in before
    return False


def _within_module(name: str, module: str) -> str:
    return name[len(module) + 1 :]


@functools.lru_cache(maxsize=16)
def _definitions(source: bytes | None) -> dict[str, str] | None:
    """Return the docstring of a module, as "", and of each of its classes and functions, by dotted name."""
    if source is None:
        return None
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    docstrings = {"": ast.get_docstring(module) or ""}
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        parent, prefix = pending.pop()
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, _DEFINITIONS):
                name = prefix + node.name
                docstrings[name] = docstrings.get(name, "") + (ast.get_docstring(node) or "")
                pending.append((node, f"{name}."))
            elif not isinstance(node, ast.expr):
                pending.append((node, prefix))
    return docstrings
