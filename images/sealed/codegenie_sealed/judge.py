"""The judge's side of the calls: what a test may hand over, and what it gets back."""

from __future__ import annotations

import inspect
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from . import errors, streams, values
from .handles import Handle, WithHandle, with_handle
from .peer import CannotCross, Peer
from .streams import Malformed
from .values import exactly

__tracebackhide__ = True  # pytest leaves this module's frames out of a failure
MAX_HANDLES = 1_000_000
MAX_ERROR_CLASSES = 1_000
_KEPT_STDERR_BYTES = 300
# Each side has values of its own for these, or must not see the judge's.
_OWN_VARIABLES = ("CODEGENIE_", "PYTEST_", "PYTHONPATH", "PATH", "PWD", "OLDPWD", "SHLVL", "_", "SUBJECT")


class SubjectFailed(BaseException):
    """The subject has died, or has sent what no honest one would. No `except Exception` hides this."""


class Judge(Peer):
    """The subject may call the functions that a test handed it, and can do nothing else here."""

    def __init__(self, write: Callable[[bytes], None], plan: dict[str, Any]) -> None:
        super().__init__(write, is_judge=True)
        self._plan = plan
        self._received: dict[int, Any] = {}  # handles and exception classes, by the subject's numbers
        self._numbers: dict[int, int] = {}  # by id(), for all that stands for an object of the subject's
        self._kept: list[Any] = []  # so that no id is used again
        self._streams: dict[int, str] = {}  # by id(), since pytest replaces the standard streams as it goes
        self._error_class_count = 0
        self._handed: dict[int, Any] = {}  # functions and exceptions, by the judge's numbers
        self._failures: list[BaseException] = []  # of callbacks, which the subject might swallow
        self._variables = _shared_variables(plan["variables"])
        self._folder = os.getcwd()

    def call(self, *request: Any) -> Any:
        if not inspect.isbuiltin(time.time):  # The grade would depend on the day on which the check runs.
            raise self.cannot_cross(
                "freeze the time for the application",
                "Hand the time over as an argument, or move this test to a check that is not sealed.",
            )
        try:
            return super().call(*request)
        finally:
            if self._failures:
                raise self._failures.pop()

    def cannot_cross(self, wish: str, advice: str) -> CannotCross:
        """Return the error for a test that needs what cannot cross, and fail the check with it."""
        message = f"a sealed test cannot {wish}. {advice}"
        self.report(message)
        return CannotCross(message)

    def fail(self, reason: str) -> BaseException:
        self.report(reason)
        return SubjectFailed(reason)

    def report(self, reason: str) -> None:
        """Fail the check, whatever the tests go on to do."""
        streams.report_fault(self._plan, reason)

    def checked(self, kind: type, value: Any) -> Any:
        """Return an answer that must be of one type."""
        if not issubclass(type(value), kind):
            raise self.fail(f"the subject sent something else in place of a {kind.__name__}")
        return value

    async def awaiting(self, handle: Handle) -> Any:
        """Wait for something in the subject, while the test's own loop goes on."""
        import asyncio

        return await asyncio.get_running_loop().run_in_executor(None, self.call, "await", handle)

    def encode_own(self, value: Any) -> Any:
        if type(value) is Handle:
            return ["yours", value._codegenie_number]
        if id(value) in self._numbers:
            return ["yours", self._numbers[id(value)]]
        return None

    def encode_object(self, value: Any) -> Any:
        for name in ("stdout", "stderr"):
            if value is getattr(sys, name) or value is getattr(sys, f"__{name}__"):
                self._streams[id(value)] = name
                self._kept.append(value)
        if id(value) in self._streams:
            return ["stream", self._streams[id(value)]]
        kind = type(value)
        if issubclass(kind, type) and issubclass(value, BaseException):
            return ["error-class", [[base.__module__, base.__name__] for base in value.__mro__]]
        if issubclass(kind, BaseException):
            is_secret = isinstance(value, AssertionError) or not isinstance(value, Exception)
            arguments: tuple[Any, ...] = ()  # A failed assertion quotes what the test expected.
            if not is_secret:
                arguments = tuple(each for each in value.args if isinstance(each, (str, int, bytes)))
            return ["error", self._hand(value), self.encode_object(kind), self.encode(arguments)]
        for base in kind.__mro__[1:]:
            with suppress(values.NotPlain):
                return values.encode_plain(value, self.encode, base)
        if isinstance(value, Iterator) and not hasattr(value, "fileno"):
            return ["callback", self._hand(value), "next", "iterator"]
        if callable(value) and not isinstance(value, type):
            style = "async" if inspect.iscoroutinefunction(value) else "function"
            return ["callback", self._hand(value), str(getattr(value, "__name__", "callback")), style]
        what = (
            f"its own class {value.__name__}"
            if isinstance(value, type)
            else f"its own {kind.__name__} object"
        )
        raise self.cannot_cross(
            f"hand {what} to the application",
            "Hand over plain data or a function, name its library in from_subject, or unseal the test.",
        )

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        if tag == "yours":
            return self._handed_as(*parts)
        if tag == "handle":
            return self._handle(*parts)
        if tag == "value-and-handle":
            return self._value_and_handle(*parts)
        if tag == "coroutine":
            (number,) = parts
            return self._standing_for(number, self.awaiting(self._handle(number, "coroutine", None)))
        if tag == "error-class":
            return self._standing_for(parts[0], errors.as_a_value(self._error_class(*parts)))
        if tag == "error":
            return self._error(*parts)
        raise values.NotPlain

    def serve(self, request: list[Any]) -> Any:
        try:
            number, names, *given = request
            function = self._handed_as(number)
            count = len(given) - len(exactly(tuple, names))
            keywords = {exactly(str, name): value for name, value in zip(names, given[count:])}
            if isinstance(function, BaseException):
                raise Malformed("a call of something that is no function")
        except (Malformed, ValueError) as cause:
            reason = "the subject sent a call of something that it was not handed"
            self.break_off(reason)
            raise self.fail(reason) from cause
        try:
            result = _called(function, given[:count], keywords)
            with self._tables:
                self.encode(result)  # Whether it can cross must be known while an error can still be sent.
            return result
        except BaseException as error:
            if isinstance(error, AssertionError) or not isinstance(error, Exception):
                self._failures.append(error)
            raise

    def asides(self) -> Any:
        """Tell the subject of the test's variables, its working folder and its search path."""
        variables = _shared_variables(os.environ)
        names = {*variables, *self._variables}
        changed = [
            [name, variables.get(name)] for name in names if variables.get(name) != self._variables.get(name)
        ]
        self._variables = variables
        new_folder = None
        with suppress(OSError):
            if os.getcwd() != self._folder:
                self._folder = os.getcwd()
                new_folder = self._in_subject(self._folder)
        entries = [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)]
        in_workspace = [entry for entry in entries if f"{entry}/".startswith(f"{self._plan['workspace']}/")]
        return [changed, new_folder, [self._in_subject(entry) for entry in in_workspace]]

    def take_asides(self, asides: Any) -> None:
        """Print what the answer printed, but only where pytest captures it: some runners report there."""
        if "PYTEST_CURRENT_TEST" not in os.environ:
            return
        with suppress(ValueError, TypeError, LookupError):
            for descriptor, text in asides:
                {1: sys.stdout, 2: sys.stderr}[descriptor].write(text)

    def _in_subject(self, path: str) -> str:
        return path.replace(self._plan["workspace"], self._plan["subjects_workspace"], 1)

    def _hand(self, value: Any) -> int:
        self._handed[id(value)] = value
        return id(value)

    def _handed_as(self, number: Any) -> Any:
        if exactly(int, number) not in self._handed:
            raise Malformed("the number of something that it was not handed")
        return self._handed[number]

    def _standing_for(self, number: int, value: Any) -> Any:
        if len(self._kept) >= MAX_HANDLES:
            raise Malformed(f"more than {MAX_HANDLES:,} objects")
        if self._numbers.get(id(value)) is None:
            self._kept.append(value)
        self._numbers[id(value)] = exactly(int, number)
        return value

    def _handle(self, number: int, kind: str, hashed: int | None) -> Handle:
        if type(self._received.get(exactly(int, number))) is Handle:
            known: Handle = self._received[number]
            return known
        if len(self._received) >= MAX_HANDLES:
            raise Malformed(f"more than {MAX_HANDLES:,} objects")
        if hashed is not None:
            exactly(int, hashed)
        handle = Handle(self, number, exactly(str, kind)[:100], hashed)
        self._received.setdefault(number, handle)
        return handle

    def _value_and_handle(self, number: int, kind: str, encoded: Any) -> Any:
        """The same object gives the same value while it is unchanged, so that `is` works on an enum."""
        plain = self.decode(encoded)
        known = self._received.get(exactly(int, number))
        if issubclass(type(known), WithHandle) and known == plain:
            return known
        handle = Handle(self, number, exactly(str, kind)[:100], None)
        self._received[number] = self._standing_for(number, with_handle(plain, handle))
        return self._received[number]

    def _error_class(self, number: int, module: str, name: str, encoded_bases: list[Any]) -> type:
        known = self._received.get(exactly(int, number))
        if type(known) is type:
            return known
        self._error_class_count += 1
        if self._error_class_count > MAX_ERROR_CLASSES:
            raise Malformed(f"more than {MAX_ERROR_CLASSES:,} classes of exception")
        bases = [self._error_class(*base[1:]) for base in exactly(list, encoded_bases)]
        made = errors.error_class(exactly(str, module), exactly(str, name), bases)
        self._received[number] = made
        return made

    def _error(self, number: int, encoded_class: list[Any], arguments: Any, text: str, trace: str) -> Any:
        kind = self._error_class(*exactly(list, encoded_class)[1:])
        handle = Handle(self, exactly(int, number), kind.__name__, None)
        given = exactly(tuple, self.decode(arguments))
        error = errors.new_error(kind, given, exactly(str, text), exactly(str, trace), handle)
        return self._standing_for(number, error)


def _called(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    if not callable(function):
        return next(function)
    result = function(*arguments, **keywords)
    if inspect.iscoroutinefunction(function):
        import asyncio

        return asyncio.run(result)
    return result


def _shared_variables(variables: Any) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not name.startswith(_OWN_VARIABLES)}


def connect(plan: dict[str, Any]) -> Judge:
    """Start a Python in the subject, and return the judge's side of it."""
    start = "import sys; sys.path[0] = sys.argv[1]; from codegenie_sealed import subject; subject.main()"
    python = sys.executable
    if plan["root"]:  # Each box has folders of its own.
        python = python.replace(plan["root"], plan["subjects_root"])
    packets = streams.open_command(plan, [python, "-c", start, plan["subjects_programs"]])

    def write(message: bytes) -> None:
        with suppress(OSError):  # the listener says why
            for offset in range(0, len(message), streams.CHUNK):
                packets.send(streams.DATA, payload=message[offset : offset + streams.CHUNK])

    judge = Judge(write, plan)
    threading.Thread(target=_listen, args=(judge, packets), daemon=True).start()
    return judge


def _listen(judge: Judge, packets: streams.Packets) -> None:
    pending = bytearray()
    last_words = b""
    try:
        while True:
            kind, _, payload = packets.receive()
            if kind == streams.EXIT:
                raise EOFError
            if kind == streams.STDERR:
                last_words = (last_words + payload)[-_KEPT_STDERR_BYTES:]
                continue
            pending += payload
            if b"\n" in payload:
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    judge.receive(bytes(line))
            if len(pending) > values.MAX_MESSAGE_BYTES:
                values.parse(bytes(pending))
    except EOFError:
        last_line = last_words.decode(errors="replace").strip().rpartition("\n")[2]
        judge.break_off(f"the subject's Python ended. {last_line}".strip())
    except Malformed as cause:
        judge.report(f"the subject sent {cause}")
        judge.break_off(f"the subject sent {cause}")
