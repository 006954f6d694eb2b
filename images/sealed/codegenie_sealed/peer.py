"""Calls between the judge's Python and the subject's, in either direction and from any thread.

A message is a line of JSON: its strand, its kind, its body, the news of shared containers, and asides.
A strand is one thread's chain of calls, which nest: whoever waits for an answer serves the other's calls.
"""

from __future__ import annotations

import io
import itertools
import json
import queue
import threading
from collections.abc import Callable
from typing import Any

from . import values
from .containers import MUTABLE, SharedContainers
from .streams import Malformed

__tracebackhide__ = True  # pytest leaves this module's frames out of a failure
MAIN_STRAND = 1
MAX_STRANDS = 64
CALL = "call"
RETURN = "return"
RAISE = "raise"
_MAX_WAITING = 2  # An honest strand has one message under way at a time.


class CannotCross(BaseException):
    """A test needs something that a sealed check cannot give. No `except Exception` hides this."""


class Peer:
    """One side. A subclass says how objects cross, and which calls it serves."""

    def __init__(self, write: Callable[[bytes], None], *, is_judge: bool) -> None:
        self.is_decoding = threading.local()
        self._write = write
        self._is_judge = is_judge
        self._strand_numbers = itertools.count(MAIN_STRAND + 2 if is_judge else 2, 2)
        self._inboxes: dict[int, queue.SimpleQueue[tuple[str, Any, Any]]] = {MAIN_STRAND: queue.SimpleQueue()}
        self._this_thread = threading.local()
        self._tables = threading.RLock()
        self._sending = threading.Lock()
        self._shared = SharedContainers(int(is_judge), self._contents_of)
        self._ancestors: list[int] = []  # of the value that is being encoded
        self._served_strands = 0
        self._fault: str | None = None

    def encode_object(self, value: Any) -> Any:
        """Encode a value that is not plain, or raise CannotCross."""
        raise NotImplementedError

    def encode_own(self, value: Any) -> Any:
        """Encode a value that stands for one of the other side's, or return None if it does not."""
        raise NotImplementedError

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        """Decode what the other side's `encode_object` or `encode_own` gave, or raise NotPlain."""
        raise NotImplementedError

    def serve(self, request: list[Any]) -> Any:
        """Do what the other side asks."""
        raise NotImplementedError

    def asides(self) -> Any:
        """Return what goes with every message, besides its body."""
        raise NotImplementedError

    def take_asides(self, asides: Any) -> None:
        """Act on the other side's asides, in the thread that the message is for."""
        raise NotImplementedError

    def fail(self, reason: str) -> BaseException:
        """Return what a call raises once the other side has gone, or has lied."""
        raise NotImplementedError

    def call(self, *request: Any) -> Any:
        """Ask the other side, and serve its calls until it answers."""
        strand = getattr(self._this_thread, "strand", None)
        if strand is None:
            strand = self._this_thread.strand = self._new_strand()
        self._send(strand, CALL, request)
        while True:
            kind, body = self._next(strand)
            if kind == RETURN:
                return body[0]
            if kind == RAISE:
                raise body[0]
            self._send(strand, *self._answer(body))

    def serve_strand(self, strand: int) -> None:
        """Serve a strand that the other side began. The judge serves one call, and the subject all."""
        self._this_thread.strand = strand
        while True:
            kind, request = self._next(strand)
            if kind != CALL:
                self.break_off("the subject sent an answer to no call")
                return
            answer = self._answer(request)
            if self._is_judge:
                with self._tables:
                    del self._inboxes[strand]
                    self._served_strands -= 1
                self._send(strand, *answer)
                return
            self._send(strand, *answer)

    def receive(self, line: bytes) -> None:
        """Take one message. Raises Malformed, and nothing else, if it breaks a rule."""
        self.is_decoding.now = True
        try:
            with self._tables:
                strand, kind, body, asides = self._decode_message(values.parse(line))
                inbox = self._inbox_for(strand, kind)
        except Malformed:
            raise
        except (Exception, CannotCross) as cause:
            raise Malformed("a malformed value") from cause
        finally:
            self.is_decoding.now = False
        inbox.put((kind, body, asides))

    def break_off(self, reason: str) -> None:
        """End every call that waits, and all later ones."""
        with self._tables:
            self._fault = self._fault or reason
            for inbox in self._inboxes.values():
                inbox.put(("", None, None))

    def encode(self, value: Any, *, shared: bool = False) -> Any:
        """Encode any value. With `shared`, a container stays equal to its twin from now on."""
        own = self.encode_own(value)
        if own is not None:
            return own
        if id(value) in self._ancestors or len(self._ancestors) > values.MAX_DEPTH // 3:
            return self.encode_object(value)
        self._ancestors.append(id(value))
        try:
            encoded = values.encode_plain(value, self.encode)
        except values.NotPlain:
            encoded = self.encode_object(value)
        finally:
            self._ancestors.pop()
        is_stream = type(value) in (
            io.BytesIO,
            io.StringIO,
        )  # one is there to be changed, however deep it lies
        if not (shared or is_stream) or not issubclass(type(value), MUTABLE) or encoded[0] == "handle":
            return encoded
        number = self._shared.number_of(value)
        if number is None:
            number = self._shared.add(value)
        return ["shared", number, encoded]

    def decode(self, tree: Any) -> Any:
        """Decode any value."""
        if type(tree) is not list:
            return tree
        tag, *parts = tree
        if tag == "shared":
            return self._decode_shared(*parts)
        try:
            return self.decode_object(tag, parts)
        except values.NotPlain:
            return values.decode_plain(tag, parts, self.decode)

    def _decode_shared(self, number: int, encoded: Any) -> Any:
        known = self._shared.get(values.exactly(int, number))
        if known is not None:
            return known
        container = self.decode(encoded)
        if not issubclass(type(container), MUTABLE):
            raise Malformed("a shared value that is no container")
        if self._shared.number_of(container) is None:
            self._shared.add(container, number)
        return container

    def _contents_of(self, container: Any) -> Any:
        base = next(kind for kind in MUTABLE if issubclass(type(container), kind))
        self._ancestors.append(id(container))
        try:
            return values.encode_plain(container, self.encode, base)
        finally:
            self._ancestors.pop()

    def _decode_message(self, message: Any) -> tuple[int, str, list[Any], Any]:
        strand, kind, encoded_body, news, asides = values.exactly(list, message)
        # The body comes first, since it may be all that still holds a container that the news lets go of.
        body = [self.decode(part) for part in values.exactly(list, encoded_body)]
        for number, *contents in values.exactly(list, news):
            if contents:
                self._shared.replace_contents(number, self.decode(contents[0]))
            else:
                self._shared.forget(number)
        is_answer = kind == RETURN or (kind == RAISE and issubclass(type(body[0]), BaseException))
        if not (kind == CALL or (is_answer and len(body) == 1)):
            raise Malformed("a message of no known kind")
        return values.exactly(int, strand), kind, body, asides

    def _inbox_for(self, strand: int, kind: str) -> queue.SimpleQueue[tuple[str, Any, Any]]:
        if strand not in self._inboxes:
            if kind != CALL or strand % 2 == self._is_judge:
                raise Malformed("an answer to no call")
            if self._is_judge and self._served_strands >= MAX_STRANDS:
                raise Malformed(f"more than {MAX_STRANDS} calls at once")
            self._served_strands += 1
            self._inboxes[strand] = queue.SimpleQueue()
            threading.Thread(target=self._serve_quietly, args=(strand,), daemon=True).start()
        if self._inboxes[strand].qsize() >= _MAX_WAITING:
            raise Malformed("messages out of turn")
        return self._inboxes[strand]

    def _serve_quietly(self, strand: int) -> None:
        try:
            self.serve_strand(strand)
        except CannotCross as error:  # The other side would wait for this strand's answer for ever.
            self.break_off(str(error))
        except BaseException:
            if not self._fault:
                raise

    def _new_strand(self) -> int:
        if self._is_judge and threading.current_thread() is threading.main_thread():
            return MAIN_STRAND
        with self._tables:
            strand = next(self._strand_numbers)
            self._inboxes[strand] = queue.SimpleQueue()
        return strand

    def _next(self, strand: int) -> tuple[str, Any]:
        if not self._fault:
            kind, body, asides = self._inboxes[strand].get()
        if self._fault:
            raise self.fail(self._fault)
        self.take_asides(asides)
        return kind, body

    def _answer(self, request: list[Any]) -> tuple[str, tuple[Any]]:
        try:
            return RETURN, (self.serve(request),)
        except BaseException as error:
            if self._fault:
                raise
            return RAISE, (error,)

    def _send(self, strand: int, kind: str, body: tuple[Any, ...]) -> None:
        if self._fault:
            raise self.fail(self._fault)
        with self._sending:
            with self._tables:
                encoded_body = [self.encode(part, shared=True) for part in body]
                message = [strand, kind, encoded_body, self._shared.news(), self.asides()]
            self._write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
