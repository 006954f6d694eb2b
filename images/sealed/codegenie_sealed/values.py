"""Plain values as JSON, and back. The judge reads the subject's with this, so it builds only listed types.

A string, a boolean, None, a float or a small integer is itself. Anything else is a list, with a tag first.
"""

from __future__ import annotations

import base64
import datetime
import io
import json
import pathlib
import sys
from collections.abc import Callable
from typing import Any

from .streams import Malformed

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_ITEMS = 1_000_000
MAX_NUMBER_CHARS = 100_000
_SMALL = 2**63

Encode = Callable[[Any], Any]
Decode = Callable[[Any], Any]

SCALARS = (type(None), bool, float, str)
COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
# A value of a subclass crosses as one of these, and keeps a handle for its other attributes.
BASES = (str, int, float, bytes, tuple, list, dict, set, frozenset)
# These types are values themselves, as in `parse(text, kind=int)`.
TYPES = {kind.__name__: kind for kind in (*BASES, bool, bytearray, complex, object, type(None))}


class NotPlain(Exception):
    """A value is of no listed type."""


def encode_plain(value: Any, inner: Encode, as_type: Any = None) -> Any:
    """Encode a value as some type, by default its own. `inner` encodes what it holds."""
    kind = as_type or type(value)
    if kind in SCALARS:
        return _as_exactly(kind, value)
    if kind is int:
        number = int.__int__(value)
        return number if abs(number) < _SMALL else ["int", hex(number)]
    if kind is bytes or kind is bytearray:
        return ["bytes" if kind is bytes else "bytearray", _as_text(value)]
    if kind is dict:
        return ["dict", *(inner(part) for pair in list(value.items()) for part in pair)]
    for tag, collection in COLLECTIONS.items():
        if kind is collection:
            return [tag, *(inner(item) for item in list(value))]
    return _encode_rarer(value, kind, inner)


def _as_exactly(kind: type, value: Any) -> Any:
    if kind is str:
        return str.__str__(value)
    if kind is float:
        return float.__float__(value)
    return value


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _encode_rarer(value: Any, kind: type, inner: Encode) -> Any:
    if kind is complex:
        return ["complex", value.real, value.imag]
    if kind is range or kind is slice:
        return [kind.__name__, inner(value.start), inner(value.stop), inner(value.step)]
    if value is Ellipsis:
        return ["ellipsis"]
    if kind is pathlib.PosixPath or kind is pathlib.PurePosixPath:
        return ["path", str(value), kind is pathlib.PosixPath]
    if kind is io.BytesIO and not value.closed:
        return ["bytes-io", _as_text(value.getvalue()), value.tell()]
    if kind is io.StringIO and not value.closed:
        return ["string-io", value.getvalue(), value.tell()]
    for name, listed in TYPES.items():
        if value is listed:
            return ["type", name]
    for tag, (module, name) in _FROM_TEXT.items():
        if kind is getattr(sys.modules.get(module), name, None):
            return [tag, str(value)]
    return _encode_time(value, kind)


def _encode_time(value: Any, kind: type) -> Any:
    if kind is datetime.timedelta:
        return ["timedelta", value.days, value.seconds, value.microseconds]
    if kind is datetime.timezone:
        return ["timezone", value.utcoffset(None).total_seconds()]
    # Libraries that freeze the time put subclasses in place of these, so they are known by their names.
    if kind.__module__ != "datetime" or kind.__name__ not in ("date", "datetime", "time"):
        raise NotPlain
    text = getattr(kind, "isoformat")(value)  # noqa: B009 - a subclass's own could say anything
    if kind.__name__ == "date":
        return ["date", text]
    zone = getattr(value.tzinfo, "key", None)  # A zone of the IANA database crosses by its name.
    return [kind.__name__, text, value.fold, zone if isinstance(zone, str) else None]


# These cross as their text. Their modules are imported only when one arrives.
_FROM_TEXT = {
    "decimal": ("decimal", "Decimal"),
    "fraction": ("fractions", "Fraction"),
    "uuid": ("uuid", "UUID"),
}


def decode_plain(tag: str, parts: list[Any], inner: Decode) -> Any:
    """Build the value that a tag and its parts describe. `inner` decodes what it holds."""
    if tag in COLLECTIONS:
        return COLLECTIONS[tag](inner(part) for part in parts)
    if tag == "dict":
        decoded = [inner(part) for part in parts]
        return {decoded[place]: decoded[place + 1] for place in range(0, len(decoded), 2)}
    if tag in ("range", "slice"):
        start, stop, step = (inner(part) for part in parts)
        if tag == "slice":
            return slice(start, stop, step)
        return range(exactly(int, start), exactly(int, stop), exactly(int, step))
    if tag in _FROM_TEXT:
        (text,) = parts
        module, name = _FROM_TEXT[tag]
        if tag == "fraction" and "e" in text.lower():  # an exponent could ask for any amount of memory
            raise Malformed("a malformed fraction")
        return getattr(__import__(module), name)(_short(text))
    return _BUILDERS[tag](*parts)


def exactly(kind: type, value: Any) -> Any:
    """Return a value that must be of one type."""
    if type(value) is not kind:
        raise Malformed(f"something else in place of a {kind.__name__}")
    return value


def _short(text: Any) -> str:
    if len(exactly(str, text)) > MAX_NUMBER_CHARS:
        raise Malformed(f"a number of more than {MAX_NUMBER_CHARS:,} characters")
    return str(text)


def _from_text(text: Any) -> bytes:
    return base64.b64decode(exactly(str, text), validate=True)


def _at(stream: io.BytesIO | io.StringIO, position: int) -> io.BytesIO | io.StringIO:
    stream.seek(min(exactly(int, position), MAX_MESSAGE_BYTES))
    return stream


def _moment(kind: Any, text: str, fold: int, zone: str | None) -> Any:
    moment = kind.fromisoformat(text).replace(fold=fold)
    if zone is None:
        return moment
    try:
        return moment.replace(tzinfo=__import__("zoneinfo").ZoneInfo(exactly(str, zone)))
    except (ImportError, LookupError, OSError):  # Its offset still says which moment it is.
        return moment


def _path(text: str, is_concrete: bool) -> pathlib.PurePath:
    if is_concrete:
        return pathlib.Path(exactly(str, text))
    return pathlib.PurePosixPath(exactly(str, text))


_BUILDERS: dict[str, Callable[..., Any]] = {
    "int": lambda text: int(_short(text), 16),
    "bytes": _from_text,
    "bytearray": lambda text: bytearray(_from_text(text)),
    "complex": lambda real, imaginary: complex(exactly(float, real), exactly(float, imaginary)),
    "ellipsis": lambda: Ellipsis,
    "path": _path,
    "bytes-io": lambda text, position: _at(io.BytesIO(_from_text(text)), position),
    "string-io": lambda text, position: _at(io.StringIO(exactly(str, text), newline=""), position),
    "type": lambda name: TYPES[name],
    "timedelta": lambda days, seconds, micro: datetime.timedelta(days, seconds, micro),
    "timezone": lambda seconds: datetime.timezone(datetime.timedelta(seconds=seconds)),
    "date": datetime.date.fromisoformat,
    "datetime": lambda *parts: _moment(datetime.datetime, *parts),
    "time": lambda *parts: _moment(datetime.time, *parts),
}


def parse(message: bytes) -> Any:
    """Parse a message's JSON, and refuse it if it is too large or too deep to be walked."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise Malformed(f"a message of more than {MAX_MESSAGE_BYTES // 2**20} MiB")
    try:
        tree = json.loads(message.decode("ascii"), parse_int=_small_int)
    except (ValueError, RecursionError) as cause:
        raise Malformed("a message that is not JSON") from cause
    level = [tree]
    count = 0
    for _ in range(MAX_DEPTH + 1):
        count += len(level)
        if count > MAX_ITEMS:
            raise Malformed(f"a message of more than {MAX_ITEMS:,} items")
        if any(type(item) is dict for item in level):
            raise Malformed("a JSON object")
        level = [part for item in level if type(item) is list for part in item]
        if not level:
            return tree
    raise Malformed(f"a message that is nested more than {MAX_DEPTH} deep")


def _small_int(text: str) -> int:
    if len(text) > 20:
        raise ValueError("the integer is too long")
    return int(text)
