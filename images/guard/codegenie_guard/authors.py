"""Tell who wrote a function: the bench or the SUT."""

from __future__ import annotations

import functools
import sys
from types import FunctionType

from codegenie_guard import imports, trust

_LINKS = ("__func__", "fget", "func", "__wrapped__")
_LONGEST_CHAIN = 20


def functions(value: object) -> list[FunctionType]:
    """List the Python functions behind a method, property, partial or decorator, outermost first."""
    found = []
    for _ in range(_LONGEST_CHAIN):
        if type(value) is FunctionType:
            found.append(value)
            value = vars(value).get("__wrapped__")
        elif value is None or not type(value).__module__.startswith(("builtins", "functools")):
            break  # a mock or a proxy answers to any name
        else:
            value = next((getattr(value, link) for link in _LINKS if hasattr(value, link)), None)
    return found


def files(value: object) -> list[str]:
    """List the files whose code runs when `value` is used."""
    found = functions(value)
    names = []
    for function in found:
        # Code made by `exec` names no file, but it lives in the globals of whoever made it.
        names += [function.__code__.co_filename, function.__globals__.get("__file__")]
    if not found:
        if not isinstance(value, type):
            value = type(value)
        names.append(getattr(sys.modules.get(value.__module__), "__file__", None))
    return [name for name in names if isinstance(name, str) and not name.startswith("<")]


def by_the_sut(value: object) -> bool:
    """Tell whether any of this value's code is known to come from the SUT."""
    return any(is_suts_file(name) for name in files(value))


def by_the_bench(value: object) -> bool:
    """Tell whether this is a function whose every layer comes from a trusted file."""
    found = functions(value)
    # xdist sends its workers their plugin as text, so that module has no file.
    named = all("__file__" in f.__globals__ or f.__module__ == "__channelexec__" for f in found)
    return bool(found) and named and not by_the_sut(value)


@functools.lru_cache(maxsize=4096)
def is_suts_file(path: str) -> bool:
    """Tell whether code loaded from this path is the SUT's."""
    if trust.relative(path) is None:
        return trust.is_planted(path) and not any(trust.under(path, home) for home in _runner_folders())
    return not (imports.is_guarded(path) or trust.is_trusted(path))


def _runner_folders() -> list[str]:
    # A bench may install its pytest anywhere, from a source of its own.
    return [folder for name in imports.RUNNER for folder in getattr(sys.modules.get(name), "__path__", ())]
