"""Cassettes: the replies that one container got, kept so that a replay can give them again.

A cassette is JSON Lines: a `Label`, then a `Take` for each call.
"""

import codecs
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field, ValidationError

from codegenie.core.errors import CodegenieError
from codegenie.core.files import replacing
from codegenie.core.model import Model
from codegenie.core.tree import Entry
from codegenie.gateway import fingerprints, misses
from codegenie.gateway.meter import Spent
from codegenie.gateway.wire import Call, Reply

FORMAT_VERSION = 2
RECORD_AGAIN = "Record it again, with --gateway record --upstream URL."
MAX_CASSETTE_BYTES = 512 * 2**20


class Label(Model):
    """A cassette's first line, which says whose it is. `task` is the digest of the SUT and its input."""

    format_version: Literal[1, 2] = 1
    task_class: str
    case_id: str
    canary_pin: str | None
    task: str
    timed_out: bool = False


class Take(Model):
    """One recorded reply, with the fingerprints of the call that it answered.

    `parts` and `new_parts` are only for explaining a miss. Format 1 has neither of them, nor `portable`.
    """

    request: str
    portable: str | None = None
    outline: str
    status: int = Field(ge=100, le=999)
    headers: dict[str, str]
    body: str
    whole: bool
    input_tokens: int = Field(ge=0, lt=2**40)
    output_tokens: int = Field(ge=0, lt=2**40)
    parts: tuple[str, ...] = ()
    new_parts: dict[str, str] = Field(default_factory=dict)

    def reply(self) -> Reply:
        """Rebuild the reply that was recorded."""
        return Reply(self.status, self.headers, bytearray(self.body.encode()), self.whole)


_Line = TypeVar("_Line", Label, Take)


@dataclass(frozen=True)
class Cassette:
    """A cassette's path and the label that it should have. In a replay, `entry` is the file as hashed."""

    path: Path
    label: Label
    entry: Entry | None = None

    @property
    def digest(self) -> str | None:
        """The digest of the file that is replayed, or None when there is no such file."""
        if self.entry is None:
            return None
        return self.entry.digest

    def save(self, takes: Sequence[Take], *, timed_out: bool) -> None:
        """Write the cassette, in place of any earlier recording."""
        label = self.label.model_copy(update={"format_version": FORMAT_VERSION, "timed_out": timed_out})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path, 0o644) as file:
            for line in (label, *takes):
                file.write(line.model_dump_json().encode() + b"\n")

    def load(self) -> "Player":
        """Read the cassette, and check that it belongs to this case."""
        if self.entry is None:
            return Player(self.label, [], same_task=False)
        lines = self.entry.read().removeprefix(codecs.BOM_UTF8).splitlines()
        if not lines:
            lines = [b""]  # so that an empty file is reported as damaged at line 1
        recorded = self._parse(Label, lines[0], 1)
        self._check_owner(recorded)
        takes = []
        for number, line in enumerate(lines[1:], start=2):
            if line.strip():
                takes.append(self._parse(Take, line, number))
        return Player(recorded, takes, same_task=recorded.task == self.label.task)

    def _check_owner(self, recorded: Label) -> None:
        wanted = self.label
        if recorded.task_class != wanted.task_class or recorded.case_id != wanted.case_id:
            owner = f"{recorded.task_class}/{recorded.case_id}"
            raise CodegenieError(f"The cassette {self.path} belongs to {owner}.", RECORD_AGAIN)
        if wanted.canary_pin and recorded.canary_pin != wanted.canary_pin:
            raise CodegenieError(
                f"The cassette {self.path} does not carry the cassette_canary_pin of {wanted.case_id}.",
                RECORD_AGAIN,
            )

    def _parse(self, model: type[_Line], line: bytes, number: int) -> _Line:
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            raise CodegenieError(
                f"The cassette {self.path} is damaged at line {number} ({_first_cause(error)}).", RECORD_AGAIN
            ) from error


def _first_cause(error: ValidationError) -> str:
    first = error.errors()[0]
    location = [str(part) for part in first["loc"]]
    return ": ".join([*location, first["msg"]])


class Player:
    """Gives each take of a cassette once, to a call like the one that the take answered."""

    def __init__(self, label: Label, takes: list[Take], *, same_task: bool) -> None:
        self.timed_out = label.timed_out and same_task
        self._takes = takes
        self._lock = threading.Lock()
        self._unplayed = dict(enumerate(takes))
        # The strictest fingerprint is tried first.
        self._indexes = [_Index(fingerprints.exact, [take.request for take in takes])]
        outline = fingerprints.outline_in_format_1
        if label.format_version > 1:
            self._indexes.append(_Index(fingerprints.portable, [take.portable for take in takes]))
            outline = fingerprints.outline
        # Tools print times and durations. While the SUT and its task are unchanged, that is only noise.
        if same_task:
            self._indexes.append(_Index(outline, [take.outline for take in takes]))

    def take(self, call: Call) -> Take | None:
        """Return the earliest unplayed take that answers a call, or None for a miss."""
        for index in self._indexes:
            positions = index.positions_for(call)
            with self._lock:
                while positions:
                    position = positions.popleft()
                    if position in self._unplayed:  # it may have been played by way of another index
                        return self._unplayed.pop(position)
        return None

    def explain_miss(self, call: Call) -> str:
        """Say why no take answers a call."""
        with self._lock:
            recorded = [take.parts for take in self._unplayed.values()]
        if not recorded:
            return "the cassette has no reply left"
        if not any(recorded):
            return "this older cassette does not hold what was asked"
        texts: dict[str, str] = {}
        for take in self._takes:
            texts.update(take.new_parts)
        difference = misses.difference(call, recorded, texts)
        return difference or "the SUT or the case has changed, and so has a tool's output, a time or an id"


class _Index:
    """The positions of the takes by one kind of fingerprint. A search for each call would be quadratic."""

    def __init__(self, fingerprint: Callable[[Call], str], recorded: Sequence[str | None]) -> None:
        self._fingerprint = fingerprint
        self._positions: defaultdict[str | None, deque[int]] = defaultdict(deque)
        for position, digest in enumerate(recorded):
            self._positions[digest].append(position)

    def positions_for(self, call: Call) -> deque[int]:
        return self._positions.get(self._fingerprint(call), deque())


class Recorder:
    """Collects the takes of one container."""

    def __init__(self) -> None:
        self.takes: list[Take] = []
        self._kept_parts: set[str] = set()
        self._lock = threading.Lock()

    def add(self, call: Call, reply: Reply, spent: Spent) -> None:
        """Record the reply to a call."""
        parts = misses.parts_of_request(call)
        take = Take(
            request=fingerprints.exact(call),
            portable=fingerprints.portable(call),
            outline=fingerprints.outline(call),
            status=reply.status,
            headers=reply.headers,
            body=reply.body.decode(errors="replace"),
            whole=reply.whole,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            parts=tuple(parts),
        )
        with self._lock:
            new_parts = {digest: text for digest, text in parts.items() if digest not in self._kept_parts}
            self._kept_parts.update(new_parts)
            self.takes.append(take.model_copy(update={"new_parts": new_parts}))
