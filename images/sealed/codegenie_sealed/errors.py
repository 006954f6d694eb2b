"""The subject's exceptions, rebuilt in the judge by name, bases and arguments.

The subject must not steer the runner. So it can raise nothing that skips a test or ends the session, and it
cannot offer a class that would catch a test's own AssertionError.
"""

from __future__ import annotations

import builtins
import os
import sys
import types
from contextlib import suppress
from typing import Any

from .handles import Handle, is_for_the_runner

_RUNNERS = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "bdb")
_CATCH_ASSERTIONS = (BaseException, Exception, AssertionError)


class FromSubject(Exception):
    """The base of a class that the judge lacks. An instance takes its other attributes from the subject."""

    def __getattr__(self, name: str) -> Any:
        handle = vars(self).get("_codegenie_handle")
        if handle is None or is_for_the_runner(name):
            raise AttributeError(name)
        return getattr(handle, name)

    def __str__(self) -> str:
        if "_codegenie_text" in vars(self):
            return str(vars(self)["_codegenie_text"])
        return super().__str__()


def error_class(module: str, name: str, bases: list[type]) -> type:
    """Return the judge's class for one of the subject's."""
    own = _judges_own(module, name)
    if own is not None and module == "builtins":
        return own
    parents = [own] if own else [base for base in bases if base not in (Exception, BaseException)]
    namespace = {"__module__": module[:200], "__qualname__": name[:200]}
    # The bases of one class can clash in their layout, and then fewer must do.
    while True:
        wanted = [base for base in dict.fromkeys(parents) if not _is_inherited(base, parents)]
        if not any(issubclass(base, FromSubject) for base in wanted):
            wanted.insert(0, FromSubject)
        with suppress(TypeError):
            return type(name.rpartition(".")[2][:200].replace("\0", ""), tuple(wanted), namespace)
        parents.pop()


def as_a_value(kind: type) -> type:
    """Return the class that a test gets when it reads one from the application, as for `except`."""
    if kind in _CATCH_ASSERTIONS:
        return type(kind.__name__, (FromSubject,), {})
    return kind


def new_error(kind: Any, arguments: tuple[Any, ...], text: str, trace: str, handle: Handle) -> BaseException:
    """Build an exception without running any constructor but Python's own."""
    if kind is SystemExit and "PYTEST_CURRENT_TEST" not in os.environ:  # It would end the runner quietly.
        kind = FromSubject
    error: BaseException
    try:
        error = kind(*arguments) if kind.__module__ == "builtins" else kind.__new__(kind)
    except (TypeError, ValueError):
        error = FromSubject()
    error.args = arguments
    vars(error).update(_codegenie_handle=handle, _codegenie_text=text)
    if trace:
        vars(error)["__notes__"] = [f"In the subject:\n{trace[-4000:]}"]
    return error


def _judges_own(module: str, name: str) -> type | None:
    owner = sys.modules.get(module)
    if type(owner) is not types.ModuleType:
        return None
    found = vars(owner).get(name)
    if found is builtins.SystemExit:
        return SystemExit
    if not isinstance(found, type) or not issubclass(found, Exception):
        return None
    if any(str(base.__module__).partition(".")[0] in _RUNNERS for base in found.__mro__):
        return None
    return found


def _is_inherited(base: type, parents: list[type]) -> bool:
    return any(other is not base and issubclass(other, base) for other in parents)
