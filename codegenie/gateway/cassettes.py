"""Cassettes: the replies that one container got, kept so that they can be given again.

A cassette is JSON Lines: a `Label`, then a `Take` for each call. It holds digests of requests, not requests.
"""

import json
import threading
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
from codegenie.gateway.wire import Call, Reply

RECORD_AGAIN = "Record it again, with --gateway record --upstream URL."
MAX_CASSETTE_BYTES = 512 * 2**20
_LABELS_OF_THE_CALLER = ("metadata", "user", "safety_identifier", "prompt_cache_key")  # often random


class Label(Model):
    """Whose cassette it is. `task` is the digest of the SUT and of what it was given."""

    format_version: Literal[1] = 1
    task_class: str
    case_id: str
    canary_pin: str | None
    task: str
    timed_out: bool = False


class Take(Model):
    """One reply. `outline` is the digest of its request without what tools printed."""

    request: str
    outline: str
    status: int = Field(ge=100, le=999)
    headers: dict[str, str]
    body: str
    whole: bool
    input_tokens: int = Field(ge=0, lt=2**40)
    output_tokens: int = Field(ge=0, lt=2**40)

    def reply(self) -> Reply:
        """The reply as it was."""
        return Reply(self.status, self.headers, bytearray(self.body.encode()), self.whole)


Line = TypeVar("Line", Label, Take)


def fingerprints(call: Call) -> dict[str, str]:
    """The `request` and `outline` of a call."""
    body = {name: value for name, value in call.body.items() if name not in _LABELS_OF_THE_CALLER}
    forms = {"request": body, "outline": _without_tool_results(body)}
    return {
        name: digest_of(json.dumps([call.api, form], sort_keys=True).encode()) for name, form in forms.items()
    }


@dataclass(frozen=True)
class Cassette:
    """Where a cassette belongs, the label that it should have, and in a replay the bytes that were hashed."""

    path: Path
    label: Label
    entry: Entry | None = None

    def save(self, takes: Sequence[Take], *, timed_out: bool) -> None:
        """Write it, in place of any earlier one."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path, 0o644) as file:
            for line in (self.label.model_copy(update={"timed_out": timed_out}), *takes):
                file.write(line.model_dump_json().encode() + b"\n")

    def load(self) -> "Player":
        """Read it, and check that it is this case's."""
        if self.entry is None:
            return Player(self.label, [], same_task=False)
        lines = self.entry.read().removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]
        found, wanted = self._parse(Label, lines[0], 1), self.label
        if (found.task_class, found.case_id) != (wanted.task_class, wanted.case_id):
            owner = f"{found.task_class}/{found.case_id}"
            raise CodegenieError(f"The cassette {self.path} belongs to {owner}.", RECORD_AGAIN)
        if wanted.canary_pin and found.canary_pin != wanted.canary_pin:
            raise CodegenieError(
                f"The cassette {self.path} does not carry the cassette_canary_pin of {wanted.case_id}.",
                RECORD_AGAIN,
            )
        takes = [self._parse(Take, line, number) for number, line in enumerate(lines[1:], 2) if line.strip()]
        return Player(found, takes, same_task=found.task == wanted.task)

    def _parse(self, model: type[Line], line: bytes, number: int) -> Line:
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            raise CodegenieError(
                f"The cassette {self.path} is damaged at line {number} ({_cause(error)}).", RECORD_AGAIN
            ) from error


class Player:
    """Gives each take once, to the request that it answered."""

    def __init__(self, label: Label, takes: list[Take], *, same_task: bool) -> None:
        self.timed_out = label.timed_out and same_task
        self._takes, self._lock = takes, threading.Lock()
        # Tools print times and durations. While the SUT and its task are unchanged, that is only noise.
        self._compared = ("request", "outline") if same_task else ("request",)

    def take(self, call: Call) -> Take | None:
        """The reply to a call, or None for a miss."""
        prints = fingerprints(call)
        with self._lock:
            for name in self._compared:
                for index, take in enumerate(self._takes):
                    if getattr(take, name) == prints[name]:
                        return self._takes.pop(index)
        return None


def _cause(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"]), fault["msg"]])


def _without_tool_results(value: object) -> object:
    if isinstance(value, list):
        return [_without_tool_results(item) for item in value]
    if not isinstance(value, dict):
        return value
    printed = ("content", "output") if is_tool_result(value) else ()
    return {key: _without_tool_results(item) for key, item in value.items() if key not in printed}
