"""Lists, dictionaries and other values that can change, kept equal on both sides once they have crossed.

A test may hand over a list for the application to fill, or append to one that it was given. Each side
therefore sends, with every message, those that have changed since the last one.
"""

from __future__ import annotations

import io
import itertools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .streams import Malformed
from .values import NotPlain

MUTABLE = (list, dict, set, bytearray, io.BytesIO, io.StringIO)
MAX_SHARED = 10_000
_OWN_REFERENCES = 2  # this table's, and the argument of getrefcount


class SharedContainers:
    """One side's table. `contents_of` encodes a container by its value."""

    def __init__(self, first_number: int, contents_of: Callable[[Any], Any]) -> None:
        self._numbers = itertools.count(first_number, 2)
        self._contents_of = contents_of
        self._by_number: dict[int, Any] = {}
        self._number_of: dict[int, int] = {}  # by id()
        self._as_agreed: dict[int, Any] = {}  # the contents that both sides last had

    def number_of(self, container: Any) -> int | None:
        """Return the number under which a container has already crossed, if it has."""
        return self._number_of.get(id(container))

    def get(self, number: int) -> Any:
        """Return the container with a number, or None if it has been let go of."""
        return self._by_number.get(number)

    def add(self, container: Any, number: int | None = None) -> int:
        """Note that a container is crossing, or has just arrived under a number."""
        if len(self._by_number) >= MAX_SHARED:
            self.forget(next(iter(self._by_number)))
        if number is None:
            number = next(self._numbers)
        self._by_number[number] = container
        self._number_of[id(container)] = number
        self._as_agreed[number] = self._contents_of(container)
        return number

    def forget(self, number: int) -> None:
        """Stop keeping a container equal."""
        if number in self._by_number:
            self._number_of.pop(id(self._by_number.pop(number)), None)
            self._as_agreed.pop(number, None)

    def news(self) -> list[list[Any]]:
        """List each container that has changed with its contents, and each that nothing here holds."""
        news = []
        for number in list(self._by_number):
            with suppress(RuntimeError, NotPlain):  # another thread is changing it, or the stream is closed
                contents = self._contents_of(self._by_number[number])
                if contents != self._as_agreed[number]:
                    self._as_agreed[number] = contents
                    news.append([number, contents])
            if sys.getrefcount(self._by_number[number]) <= _OWN_REFERENCES:
                self.forget(number)
                news.append([number])
        return news

    def replace_contents(self, number: int, contents: Any) -> None:
        """Give a container what its twin on the other side now holds."""
        container = self._by_number.get(number)
        if container is None or getattr(container, "closed", False) is True:
            return
        if not isinstance(container, type(contents)) or type(contents) not in MUTABLE:
            raise Malformed("contents of another type for a container")
        if isinstance(contents, (io.BytesIO, io.StringIO)):
            stream: Any = container
            stream.seek(0)
            stream.truncate()
            stream.write(contents.getvalue())
            stream.seek(contents.tell())
        elif isinstance(contents, (dict, set)):
            mapping_or_set: Any = container
            mapping_or_set.clear()
            mapping_or_set.update(contents)
        else:
            container[:] = contents
        self._as_agreed[number] = self._contents_of(container)
