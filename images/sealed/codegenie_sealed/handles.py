"""What a test holds in place of one of the subject's objects.

A handle asks the subject wherever the subject could as well have returned the answer as a plain value. It
never asks where a bare "yes" would pass for the right value: it equals no plain data, and contains only
what it also yields.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from . import values

if TYPE_CHECKING:
    from .judge import Judge

__tracebackhide__ = True  # pytest leaves this module's frames out of a failure
_READABLE_DUNDERS = ("__name__", "__qualname__", "__version__", "__cause__", "__context__", "__dict__")
_ARITHMETIC = ("add", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and_", "or_", "xor")
_CONVERSIONS = {"bool": bool, "len": int, "int": int, "float": float, "bytes": bytes, "str": str, "repr": str}


def is_for_the_runner(name: str) -> bool:
    """Whether Python or pytest looks for an attribute of this name on whatever it meets."""
    if name.startswith("__") and name.endswith("__"):
        return name not in _READABLE_DUNDERS
    return name.startswith(("pytest", "_pytest", "_fixture"))


class Handle:
    """An object that stays in the subject."""

    __slots__ = ("_codegenie_hash", "_codegenie_judge", "_codegenie_kind", "_codegenie_number")

    def __init__(self, judge: Judge, number: int, kind: str, hashed: int | None) -> None:
        for name, value in zip(Handle.__slots__, (hashed, judge, kind, number)):
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if is_for_the_runner(name):
            raise AttributeError(name)
        return ask(self, "getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        judge = self._codegenie_judge
        if judge.encode_own(value) is None and callable(value) and ask(self, "is_namespace"):
            raise judge.cannot_cross(
                f"mock {name!r} inside the application",
                "Hand the function over as an argument, or move this test to a check that is not sealed.",
            )
        ask(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        ask(self, "delattr", name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return ask(self, "call", tuple(keywords), *arguments, *keywords.values())

    def __eq__(self, other: object) -> Any:
        if self is other:
            return True
        if not isinstance(other, Handle) or getattr(self._codegenie_judge.is_decoding, "now", False):
            return NotImplemented
        return self._codegenie_judge.call("operate", "eq", self, other)

    def __hash__(self) -> int:
        if self._codegenie_hash is None:
            raise TypeError(f"unhashable type: {self._codegenie_kind!r}")
        return int(self._codegenie_hash)

    def __contains__(self, item: object) -> bool:
        judge = self._codegenie_judge
        if isinstance(item, Handle):
            return bool(judge.call("operate", "contains", self, item))
        members: Any = []
        try:  # noqa: SIM105
            members = ask(self, "list")  # This comes first, so that the subject cannot learn what is sought.
        except TypeError:
            pass
        if item in judge.checked(list, members):
            return True
        if not judge.call("operate", "contains", self, item):
            return False
        if any(_may_stand_for(member, item) for member in members):
            return True
        raise judge.cannot_cross(
            f"take the word of a {self._codegenie_kind} that it contains what it does not yield",
            "Turn it into a list, a dict or a str first.",
        )

    def __mro_entries__(self, bases: object) -> Any:
        raise self._codegenie_judge.cannot_cross(
            "subclass a type of the application",
            "Use the type as it is, or move this test to a check that is not sealed.",
        )

    def __instancecheck__(self, instance: object) -> bool:
        judge = self._codegenie_judge
        return judge.encode_own(instance) is not None and bool(judge.call("isinstance", instance, self))

    def __subclasscheck__(self, subclass: object) -> bool:
        return isinstance(subclass, Handle) and bool(self._codegenie_judge.call("issubclass", subclass, self))

    def __exit__(self, kind: Any, error: BaseException | None, trace: object) -> None:
        _refuse_swallowing(self, error, ask(self, "special", "__exit__", kind, error, None))

    async def __aexit__(self, kind: Any, error: BaseException | None, trace: object) -> None:
        _refuse_swallowing(self, error, await ask(self, "special", "__aexit__", kind, error, None))

    def __await__(self) -> Generator[Any, None, Any]:
        return self._codegenie_judge.awaiting(self).__await__()  # type: ignore[no-any-return]

    def __format__(self, specification: str) -> str:
        return str(self._codegenie_judge.checked(str, ask(self, "format", specification)))

    def __copy__(self) -> Any:
        return self._codegenie_judge.call("import", "copy").copy(self)

    def __deepcopy__(self, memo: object) -> Any:
        return self._codegenie_judge.call("import", "copy").deepcopy(self)


def ask(handle: Handle, operation: str, *arguments: Any) -> Any:
    """Have the subject do something to the object behind a handle."""
    return handle._codegenie_judge.call(operation, handle, *arguments)


def _may_stand_for(member: Any, item: object) -> bool:
    """Headers and their like yield pairs, and ignore letter case."""
    if type(member) is tuple and member:
        member = member[0]
    return isinstance(member, str) and isinstance(item, str) and member.casefold() == item.casefold()


def _refuse_swallowing(handle: Handle, error: BaseException | None, swallows: Any) -> None:
    if error is not None and swallows:
        raise handle._codegenie_judge.cannot_cross(
            "let the application swallow an exception, which could skip the test's assertions",
            "Test that in a check that is not sealed.",
        ) from error


def _converting(operation: str, kind: type) -> Callable[[Handle], Any]:
    return lambda self: self._codegenie_judge.checked(kind, ask(self, operation))


def _asking(operation: str, *first: str) -> Callable[..., Any]:
    return lambda self, *arguments: ask(self, operation, *first, *arguments)


def _operating(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def operate(self: Handle, *others: Any) -> Any:
        operands = (*others, self) if reflected else (self, *others)
        return self._codegenie_judge.call("operate", name, *operands)

    return operate


def _between_handles(name: str) -> Callable[[Handle, Any], Any]:
    """Comparing with plain data, or subtracting it, would show the subject the value that a test expects."""

    def operate(self: Handle, other: Any) -> Any:
        if not isinstance(other, Handle):
            raise self._codegenie_judge.cannot_cross(
                f"compare a {self._codegenie_kind} with plain data, or subtract that from it",
                "Turn it into a number or a str first.",
            )
        return self._codegenie_judge.call("operate", name, self, other)

    return operate


def _add_special_methods() -> None:
    methods: dict[str, Any] = {name: _converting(name, kind) for name, kind in _CONVERSIONS.items()}
    methods.update({name: _asking(name) for name in ("iter", "next", "reversed", "dir", "fspath")})
    methods.update(
        {name: _asking("special", f"__{name}__") for name in ("enter", "aenter", "aiter", "anext")}
    )
    methods.update(
        {name: _operating(name) for name in ("getitem", "setitem", "delitem", "neg", "abs", "invert")}
    )
    methods.update({name: _between_handles(name) for name in ("lt", "le", "gt", "ge", "sub")})
    for name in _ARITHMETIC:
        methods[name.rstrip("_")] = _operating(name)
        methods["r" + name.rstrip("_")] = _operating(name, reflected=True)
    for name, method in methods.items():
        type.__setattr__(Handle, f"__{name}__", method)


_add_special_methods()


class WithHandle:
    """A plain value whose type in the subject is a subclass, such as an enum's member or a named tuple."""

    def __getattr__(self, name: str) -> Any:
        if is_for_the_runner(name):
            raise AttributeError(name)
        return getattr(vars(self)["_codegenie_handle"], name)


_WITH_HANDLE = {base: type(base.__name__, (WithHandle, base), {}) for base in values.BASES}


def with_handle(plain: Any, handle: Handle) -> Any:
    """Return a value that is `plain` in every way, and takes any other attribute from the subject."""
    value = _WITH_HANDLE[type(plain)](plain)
    vars(value)["_codegenie_handle"] = handle
    return value
