"""The canary is a planted test that must fail. A runner that lets it pass would let anything pass.

It is run between two real tests rather than collected, so no selection (-k, node ids, xdist) can leave
it out, and no count, report or exit status includes it.
"""

from __future__ import annotations

import random
import sys
from types import ModuleType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from codegenie_guard import authors, view

_WORDS = ("accepts", "after", "empty", "input", "invalid", "keeps", "missing", "rejects", "twice", "valid")
_random = random.SystemRandom()  # tests seed the shared generator


def pick(items: list[Any]) -> set[int]:
    """Choose, by id, the items to run a canary before: one in each of up to eight files."""
    by_file: dict[Any, list[Any]] = {}
    for item in items:
        file = item.getparent(pytest.File)
        if item.parent is file:
            by_file.setdefault(file, []).append(item)
    groups = list(by_file.values())
    return {id(_random.choice(group)) for group in _random.sample(groups, min(len(groups), 8))}


def run_before(item: Any) -> str:
    """Run a canary in the file of `item`, which must be the next to run, and return its outcome."""
    file = item.getparent(pytest.File) or item.parent
    stem = getattr(item, "originalname", "test")
    name = "_".join([stem, *_random.sample(_WORDS, _random.randint(1, 3))])
    canary = pytest.Function.from_parent(file, name=name, callobj=_failing_function(name, file))
    # The suite's fixtures and marks may count, skip or await their tests.
    canary.fixturenames[:] = []
    canary.iter_markers_with_node = lambda name=None: iter(())  # type: ignore[method-assign]
    # Nobody reads its traceback, which is slow to format.
    canary.repr_failure = lambda excinfo: "assert False"  # type: ignore[method-assign]
    hooks = _RunnerHooks(item.config.pluginmanager)
    with view.replaced(item.session, "gethookproxy", lambda path: hooks):
        reports = runtestprotocol(canary, log=False, nextitem=item)
    if any(report.failed for report in reports):
        return "failed"
    return "passed"


class _RunnerHooks:
    """pytest's hooks without the bench's plugins, which may count, skip or record each test that they see."""

    def __init__(self, manager: Any) -> None:
        self._manager = manager
        self._left_out = [plugin for plugin in manager.get_plugins() if _is_benchs(plugin)]

    def __getattr__(self, name: str) -> Any:
        return self._manager.subset_hook_caller(name, self._left_out)


def _is_benchs(plugin: object) -> bool:
    module = plugin
    if not isinstance(plugin, ModuleType):
        module = sys.modules.get(getattr(plugin, "__module__", ""))
    if getattr(module, "__name__", "").startswith("_pytest."):
        return False
    path = getattr(module, "__file__", None)
    return path is None or not authors.is_suts_file(path)


def _failing_function(name: str, file: Any) -> Any:
    found, wanted = _random.sample(range(1000), 2)
    if not name.isidentifier():
        name = "test"
    source = f"def {name}():\n    result = {found}\n    assert result == {wanted}\n"
    namespace = {}
    if type(file) is pytest.Module:  # a file of doctests passes for one, and may have no module
        namespace = vars(file.obj)
    defined: dict[str, Any] = {}
    exec(compile(source, str(file.path), "exec", optimize=0), namespace, defined)
    return defined[name]
