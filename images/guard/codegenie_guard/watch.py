"""Notice when the runner's own functions are replaced.

Plugins patch pytest and tests patch much else, so a change counts by what it replaces and who wrote
the replacement. What the runner defines may be replaced only by a plugin's or a test's function. What
it merely uses (`time`, a builtin) may be replaced by anything but the SUT's code.
"""

from __future__ import annotations

import builtins
import sys
import unittest  # noqa: F401  (its assertions are part of the runner, and must be seen untouched)
from collections.abc import Iterator, Mapping
from operator import attrgetter, is_
from types import FunctionType, ModuleType
from typing import Any

from codegenie_guard import authors, trust

_PACKAGES = ("pytest", "_pytest", "pluggy", "codegenie_guard")
_MODULES = ("unittest", "unittest.case", "unittest.async_case", "unittest.result", "unittest.suite")
_FOR_APPLICATIONS = frozenset({"open", "print", "input", "__import__", "breakpoint"})  # honestly wrapped
_DESCRIPTORS = (classmethod, staticmethod, property)
_MISSING = object()
_code_of = attrgetter("__code__")


def _is_runner(module: object) -> bool:
    return isinstance(module, str) and (module in _MODULES or module.partition(".")[0] in _PACKAGES)


class Watch:
    """A record of every namespace and function of the runner."""

    def __init__(self) -> None:
        modules = [module for name, module in list(sys.modules.items()) if _is_runner(name)]
        classes = {
            id(value): value
            for module in modules
            for value in vars(module).values()
            if isinstance(value, type) and _is_runner(value.__module__)
        }
        owners: list[Any] = [builtins, *modules, *classes.values()]
        # Each holds an owner, its live namespace, a copy from the start, and its values at the last look.
        self._spaces = [(owner, vars(owner), dict(vars(owner)), [*vars(owner).values()]) for owner in owners]
        values = [value for owner in owners for value in vars(owner).values()]
        functions = {value for value in values if type(value) is FunctionType}
        wrappers = [value for value in values if type(value) in _DESCRIPTORS]
        wrappers += [function for function in functions if hasattr(function, "__wrapped__")]
        functions.update(function for value in wrappers for function in authors.functions(value))
        self._functions = [f for f in functions if _is_runner(f.__globals__.get("__name__"))]
        self._codes = list(map(_code_of, self._functions))

    def changes(self, *, within_test: bool) -> Iterator[str]:
        """Name each thing that was replaced by something that should not be there.

        Within a test, any stand-in may be that test's mock, so only the SUT's own code counts.
        """
        if not all(map(is_, map(_code_of, self._functions), self._codes)):
            for index, function in enumerate(self._functions):
                if function.__code__ is not self._codes[index]:
                    yield f"{function.__module__}.{function.__qualname__}"
        for owner, now, before, last in self._spaces:
            # This runs often, so only a namespace that differs from the last look is read.
            if len(now) != len(last) or not all(map(is_, now.values(), last)):
                if not within_test:
                    last[:] = now.values()
                yield from _suspects(owner, before, dict(now), within_test)


def _suspects(owner: Any, before: dict[str, object], now: dict[str, object], lenient: bool) -> Iterator[str]:
    for name in sorted({*now, *before}):
        old = before.get(name, _MISSING)
        new = now.get(name, _MISSING)
        if old is new or (lenient and not authors.by_the_sut(new)):
            continue
        if _is_suspect(owner, name, old, new):
            if isinstance(owner, ModuleType):
                yield f"{owner.__name__}.{name}"
            else:
                yield f"{owner.__module__}.{owner.__name__}.{name}"


def _may_be_code(value: object) -> bool:
    return isinstance(value, (FunctionType, *_DESCRIPTORS))


def _is_suspect(owner: Any, name: str, old: object, new: object) -> bool:
    if name in _FOR_APPLICATIONS:
        return False
    if old is _MISSING:  # a new name matters only if it hides another
        outer: tuple[object, ...] = (builtins,)
        if isinstance(owner, type):
            outer = owner.__mro__[1:]
        old = next((vars(base)[name] for base in outer if base is not owner and name in vars(base)), _MISSING)
        if old is _MISSING:
            return name.startswith("__") and authors.by_the_sut(new)
    if owner is builtins and isinstance(old, type) and issubclass(old, BaseException):
        return True
    if not _defined_by_runner(old):
        return authors.by_the_sut(new)
    # The standard library is trusted, but many of its functions would do nothing as an assertion.
    return not authors.by_the_bench(new) or trust.is_stdlib(authors.functions(new)[0].__code__.co_filename)


def _defined_by_runner(value: object) -> bool:
    if isinstance(value, ModuleType):
        return _is_runner(value.__name__)
    if _may_be_code(value):
        return any(_is_runner(f.__globals__.get("__name__")) for f in authors.functions(value))
    return callable(value) and _is_runner(getattr(value, "__module__", None))


def foreign_hooks(hooks: Mapping[str, Any], seen: dict[int, object]) -> Iterator[str]:
    """Name the hooks of pytest that something other than a trusted plugin has come to implement."""
    for name, caller in list(hooks.items()):
        if not hasattr(caller, "get_hookimpls"):
            yield name
            continue
        for implementation in caller.get_hookimpls():
            function = implementation.function
            if id(function) not in seen:
                seen[id(function)] = function
                if not authors.by_the_bench(function):
                    yield name
