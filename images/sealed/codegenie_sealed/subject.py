"""The subject's Python: it imports the answer, and does to its objects what the judge's tests ask.

Nothing here is trusted. The answer's code shares this process, and may replace any of it.
"""

from __future__ import annotations

import importlib
import importlib.util
import io
import operator
import os
import sys
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import values
from .peer import MAIN_STRAND, Peer

MAX_PRINTED_CHARS = 2**20  # between two messages


class Subject(Peer):
    """Objects that are not plain stay here until the process ends. The judge gets their numbers."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        super().__init__(write, is_judge=False)
        self._objects: dict[int, Any] = {}
        self._callbacks: dict[int, Any] = {}
        self._callback_numbers: dict[int, int] = {}  # by id()
        self._foreign_errors: dict[int, int] = {}  # by id(), for the exceptions that a callback raised
        self._printed: list[list[Any]] = []
        self._loop: Any = None

    def encode_own(self, value: Any) -> Any:
        if id(value) in self._callback_numbers:
            return ["yours", self._callback_numbers[id(value)]]
        if id(value) in self._foreign_errors:
            return ["yours", self._foreign_errors[id(value)]]
        return None

    def encode_object(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, type) and issubclass(value, BaseException):
            bases = [self.encode_object(base) for base in value.__bases__ if issubclass(base, BaseException)]
            return ["error-class", self._keep(value), str(value.__module__), value.__qualname__, bases]
        if issubclass(kind, BaseException) and self._ancestors.count(id(value)) < 2:
            return self._encode_error(value)
        if kind is types.CoroutineType:
            return ["coroutine", self._keep(value)]
        base = next((base for base in values.BASES if issubclass(kind, base)), None)
        if base and base is not kind and len(self._ancestors) < values.MAX_DEPTH // 4:
            with suppress(Exception):
                plain = values.encode_plain(value, self.encode, base)
                return ["value-and-handle", self._keep(value), kind.__name__, plain]
        hashed = None
        with suppress(Exception):
            hashed = hash(value)
        return ["handle", self._keep(value), kind.__name__, hashed]

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        if tag == "yours":
            return self._objects[parts[0]]
        if tag == "callback":
            return self._callback(*parts)
        if tag == "stream":
            return getattr(sys, parts[0])
        if tag == "error-class":
            return _error_class_named(*parts)
        if tag == "error":
            number, encoded_class, arguments = parts
            error = _new_error(self.decode(encoded_class), self.decode(arguments))
            self._foreign_errors[self._keep(error)] = number
            return error
        raise values.NotPlain

    def serve(self, request: list[Any]) -> Any:
        operation, *arguments = request
        if operation == "await":
            return self._awaited(*arguments)
        return _OPERATIONS[operation](*arguments)

    def asides(self) -> Any:
        printed, self._printed = self._printed, []
        return printed

    def take_asides(self, asides: Any) -> None:
        variables, folder, search_path = asides
        for name, value in variables:
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if folder is not None:
            with suppress(OSError):
                os.chdir(folder)
        sys.path[:0] = [entry for entry in search_path if entry not in sys.path]

    def fail(self, reason: str) -> BaseException:
        os._exit(0)

    def note_printed(self, descriptor: int, text: str) -> None:
        """Keep what the answer printed, for the judge's next message."""
        with self._tables:
            if sum(len(piece) for _, piece in self._printed[-100:]) < MAX_PRINTED_CHARS:
                if self._printed and self._printed[-1][0] == descriptor:
                    self._printed[-1][1] += text[:MAX_PRINTED_CHARS]
                else:
                    self._printed.append([descriptor, text[:MAX_PRINTED_CHARS]])

    def _keep(self, value: Any) -> int:
        self._objects[id(value)] = value
        return id(value)

    def _encode_error(self, error: BaseException) -> Any:
        import traceback

        text = type(error).__name__
        with suppress(Exception):
            text = str(error)
        frames = traceback.extract_tb(error.__traceback__, limit=-10)
        own_folder = os.path.dirname(__file__)
        trace = traceback.format_list(
            [frame for frame in frames if not frame.filename.startswith(own_folder)]
        )
        self._ancestors.append(id(error))
        try:
            arguments = self.encode(tuple(error.args))
        finally:
            self._ancestors.pop()
        return ["error", self._keep(error), self.encode_object(type(error)), arguments, text, "".join(trace)]

    def _callback(self, number: int, name: str, style: str) -> Any:
        if number in self._callbacks:
            return self._callbacks[number]

        def function(*arguments: Any, **keywords: Any) -> Any:
            return self.call(number, *_call_parts(arguments, keywords))

        async def coroutine_function(*arguments: Any, **keywords: Any) -> Any:
            import asyncio

            return await asyncio.get_running_loop().run_in_executor(
                None, lambda: function(*arguments, **keywords)
            )

        function.__name__ = coroutine_function.__name__ = name
        callback = {"function": function, "async": coroutine_function, "iterator": iter(function, object())}[
            style
        ]
        self._callbacks[number] = callback
        self._callback_numbers[id(callback)] = number
        return callback

    def _awaited(self, awaitable: Any) -> Any:
        """All awaiting is done on one loop, which goes on running between calls."""
        import asyncio

        async def waiting() -> Any:
            return await awaitable

        with self._tables:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(waiting(), self._loop).result()


def _call_parts(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Lay a call's arguments side by side, after the names of the last ones."""
    return (tuple(keywords), *arguments, *keywords.values())


def _call(function: Any, names: tuple[str, ...], *given: Any) -> Any:
    count = len(given) - len(names)
    return function(*given[:count], **dict(zip(names, given[count:])))


def _special(target: Any, name: str, *arguments: Any) -> Any:
    """Call a special method as Python would. One that is missing is not implemented."""
    method = getattr(type(target), name, None)
    if method is None:
        raise TypeError(f"{type(target).__name__!r} object has no {name}")
    return method(target, *arguments)


def _operate(name: str, *operands: Any) -> Any:
    return getattr(operator, name)(*operands)


def _has_module(name: str) -> bool:
    importlib.invalidate_caches()
    parent = name.rpartition(".")[0]
    if name in sys.modules:
        return True
    if parent and not hasattr(importlib.import_module(parent), "__path__"):
        return False
    return importlib.util.find_spec(name) is not None


def _public_names(module: Any) -> list[str]:
    return list(getattr(module, "__all__", [name for name in dir(module) if not name.startswith("_")]))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (getattr, setattr, delattr, dir, repr, str, format, hash)},
    **{function.__name__: function for function in (bool, len, iter, next, reversed, int, float, bytes)},
    **{function.__name__: function for function in (isinstance, issubclass, list, os.fspath)},
    "call": _call,
    "special": _special,
    "operate": _operate,
    "has_module": _has_module,
    "import": importlib.import_module,
    "public_names": _public_names,
    "is_namespace": lambda value: isinstance(value, (type, types.ModuleType)),
}


def _error_class_named(candidates: list[list[str]]) -> Any:
    """Return the first of an exception's classes that has been imported here."""
    for module, name in candidates:
        found = getattr(sys.modules.get(module), name, None)
        if isinstance(found, type) and issubclass(found, BaseException):
            return found
    return Exception


def _new_error(kind: Any, arguments: tuple[Any, ...]) -> Any:
    try:
        return kind(*arguments)
    except Exception:
        return kind.__new__(kind, *arguments)


class _Printed(io.RawIOBase):
    def __init__(self, subject: Subject, descriptor: int) -> None:
        self._subject = subject
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        self._subject.note_printed(self._descriptor, bytes(data).decode(errors="replace"))
        return len(data)


def main() -> None:
    """Serve the judge on what were this process's standard streams, until it hangs up."""
    del sys.path[0]  # our own folder
    requests = open(os.dup(0), "rb")  # noqa: SIM115 - both stay open as long as the process lives
    answers = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def write(message: bytes) -> None:
        answers.write(message)
        answers.flush()

    def listen() -> None:
        try:
            for line in requests:
                subject.receive(line)
        except Exception:
            __import__("traceback").print_exc(file=sys.__stderr__)
        os._exit(0)

    subject = Subject(write)
    sys.stdout = io.TextIOWrapper(_Printed(subject, 1), "utf-8", write_through=True)
    sys.stderr = io.TextIOWrapper(_Printed(subject, 2), "utf-8", write_through=True)
    threading.Thread(target=listen, daemon=True).start()
    subject.serve_strand(MAIN_STRAND)
