"""Cassettes: the replies that one container got, kept so that a replay can give them again.

A cassette is JSON Lines: a `Label`, then a `Take` for each call. It holds only digests of the requests.
"""

import codecs
import json
import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field, ValidationError

from codegenie.core.errors import CodegenieError
from codegenie.core.files import replacing
from codegenie.core.model import Model
from codegenie.core.tree import Entry, digest_of
from codegenie.gateway.turns import is_tool_result
from codegenie.gateway.wire import Api, Call, Reply

RECORD_AGAIN = "Record it again, with --gateway record --upstream URL."
MAX_CASSETTE_BYTES = 512 * 2**20
# These parameters only identify the caller, and clients often fill them at random.
_IGNORED_PARAMETERS = ("metadata", "user", "safety_identifier", "prompt_cache_key")


class Label(Model):
    """A cassette's first line, which says whose it is. `task` is the digest of the SUT and its input."""

    format_version: Literal[1] = 1
    task_class: str
    case_id: str
    canary_pin: str | None
    task: str
    timed_out: bool = False


class Take(Model):
    """One recorded reply, with the two `Fingerprints` of the call that it answered."""

    request: str
    outline: str
    status: int = Field(ge=100, le=999)
    headers: dict[str, str]
    body: str
    whole: bool
    input_tokens: int = Field(ge=0, lt=2**40)
    output_tokens: int = Field(ge=0, lt=2**40)

    def reply(self) -> Reply:
        """Rebuild the reply that was recorded."""
        return Reply(self.status, self.headers, bytearray(self.body.encode()), self.whole)


_Line = TypeVar("_Line", Label, Take)


@dataclass(frozen=True)
class Fingerprints:
    """The digests by which a replay recognises a call. `outline` leaves out what tools printed."""

    request: str
    outline: str


def fingerprints(call: Call) -> Fingerprints:
    """Compute a call's fingerprints. Stored cassettes depend on them, so they must never change."""
    body = {name: value for name, value in call.body.items() if name not in _IGNORED_PARAMETERS}
    return Fingerprints(
        request=_fingerprint(call.api, body),
        outline=_fingerprint(call.api, _without_tool_results(body)),
    )


def _fingerprint(api: Api, body: object) -> str:
    return digest_of(json.dumps([api, body], sort_keys=True).encode())


def _without_tool_results(value: object) -> object:
    if isinstance(value, list):
        return [_without_tool_results(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = dict(value)
    if is_tool_result(value):
        kept.pop("content", None)
        kept.pop("output", None)
    return {key: _without_tool_results(item) for key, item in kept.items()}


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
        label = self.label.model_copy(update={"timed_out": timed_out})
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
        self._same_task = same_task
        self._lock = threading.Lock()
        self._unplayed = dict(enumerate(takes))
        # The takes are indexed, since searching them for each call would take quadratic time.
        self._by_request: defaultdict[str, deque[int]] = defaultdict(deque)
        self._by_outline: defaultdict[str, deque[int]] = defaultdict(deque)
        for position, take in enumerate(takes):
            self._by_request[take.request].append(position)
            self._by_outline[take.outline].append(position)

    def take(self, call: Call) -> Take | None:
        """Return the earliest unplayed take that answers a call, or None for a miss."""
        wanted = fingerprints(call)
        with self._lock:
            take = self._play_first(self._by_request.get(wanted.request))
            # Tools print times and durations. While the SUT and its task are unchanged, that is only noise.
            if take is None and self._same_task:
                take = self._play_first(self._by_outline.get(wanted.outline))
        return take

    def _play_first(self, positions: deque[int] | None) -> Take | None:
        while positions:
            position = positions.popleft()
            if position in self._unplayed:  # it may have been played by way of the other index
                return self._unplayed.pop(position)
        return None
