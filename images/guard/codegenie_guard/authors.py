"""Tell who wrote a function: the bench or the SUT."""

from __future__ import annotations

import dis
import functools
import sys
import warnings
from types import CodeType, FunctionType, TracebackType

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


def by_the_sut(value: object) -> bool:
    """Tell whether any of this value's code is known to come from the SUT."""
    found = functions(value)
    if found:
        return any(map(_is_suts_function, found))
    if not isinstance(value, type):
        value = type(value)
    path = getattr(sys.modules.get(value.__module__), "__file__", None)
    return isinstance(path, str) and is_suts_file(path)


def by_the_bench(value: object) -> bool:
    """Tell whether this is a function whose every layer comes from a trusted file."""
    found = functions(value)
    # xdist sends its workers their plugin as text, so that module has no file.
    named = all("__file__" in f.__globals__ or f.__module__ == "__channelexec__" for f in found)
    return bool(found) and named and not by_the_sut(value)


def raised_by_the_sut(traceback: TracebackType | None) -> bool:
    """Tell whether a line that the SUT wrote raised an exception, or had pytest raise it."""
    is_suts = False
    while traceback is not None:
        frame = traceback.tb_frame
        if not str(frame.f_globals.get("__name__")).startswith("_pytest."):
            is_suts = is_suts_line(frame.f_code, traceback.tb_lineno)
        traceback = traceback.tb_next
    return is_suts


def is_suts_line(code: CodeType, number: int | None) -> bool:
    """Tell whether the SUT wrote this line. An edit does not make a file's other lines its own."""
    path = code.co_filename
    if not is_suts_file(path):
        return False
    return number not in _unchanged_lines(path) or _outline(code) not in _outlines_in(path)


def _is_suts_function(function: FunctionType) -> bool:
    code = function.__code__
    # Code made by `exec` may name any file or none, but it lives in the globals of whoever made it.
    home = function.__globals__.get("__file__")
    if isinstance(home, str) and home != code.co_filename and is_suts_file(home):
        return True
    if not is_suts_file(code.co_filename):
        return False
    return any(is_suts_line(code, number) for _, number in dis.findlinestarts(code) if number)


def _outline(code: CodeType) -> tuple[object, ...]:
    return code.co_name, code.co_firstlineno, code.co_code, code.co_names


@functools.lru_cache(maxsize=256)
def _outlines_in(path: str) -> frozenset[tuple[object, ...]]:
    """Outline the code that a file really holds, since `compile` lets any code claim the file's lines."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the file's import has given them already
            pending = [compile(trust.read(path), path, "exec", dont_inherit=True)]
    except (OSError, SyntaxError, ValueError):
        return frozenset()
    outlines = set()
    while pending:
        code = pending.pop()
        outlines.add(_outline(code))
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return frozenset(outlines)


@functools.lru_cache(maxsize=256)
def _unchanged_lines(path: str) -> frozenset[int]:
    """Number the lines of a changed file that its first content has too, after the same line."""
    original = trust.original_content(path)
    if original is None:
        return frozenset()
    try:
        now = trust.read(path).splitlines()
    except OSError:
        return frozenset()
    before = original.splitlines()
    known = set(zip([b"", *before], before))
    return frozenset(number for number, pair in enumerate(zip([b"", *now], now), 1) if pair in known)


@functools.lru_cache(maxsize=4096)
def is_suts_file(path: str) -> bool:
    """Tell whether code loaded from this path is the SUT's."""
    if path.startswith("<"):  # the code came from no file
        return False
    if trust.relative(path) is None:
        return trust.is_planted(path) and not any(trust.under(path, home) for home in _runner_folders())
    return not (imports.is_guarded(path) or trust.is_trusted(path))


def _runner_folders() -> list[str]:
    # A bench may install its pytest anywhere, from a source of its own.
    return [folder for name in imports.RUNNER for folder in getattr(sys.modules.get(name), "__path__", ())]
