"""The log of a container's model calls: one JSON line for each call, with the turns that the call added.

A line has `api`, `model`, `status`, `input_tokens`, `output_tokens`, `cost_usd`, `estimated` and
`turns`, a list of `{role, text}`. Records keep these files, so their format is part of the record's.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from codegenie.gateway.wire import OWN_ERROR_PREFIX

MAX_LOG_BYTES = 16 * 2**20
MAX_TURN_CHARS = 200_000
_START_OF_A_REFUSAL = b'{"api": null,'


class Turn(NamedTuple):
    """One message of a conversation. Its `text` is untrusted.

    `role` is system, user, assistant, reasoning or tool, or gateway for an error.
    """

    role: str
    text: str


def read_turns(content: bytes) -> list[Turn]:
    """Return the turns of a log, in order. History that a client sent again appears only once."""
    turns = []
    for line in content.splitlines():
        if not line.strip():
            continue
        for turn in json.loads(line)["turns"]:
            turns.append(Turn(turn["role"], turn["text"]))
    return turns


def first_refusal(content: bytes) -> str | None:
    """Return why the gateway's policy first refused a call, if a log has such a call."""
    for line in content.splitlines():
        if line.startswith(_START_OF_A_REFUSAL):
            (turn,) = read_turns(line)
            _, _, reason = turn.text.partition(OWN_ERROR_PREFIX)
            return reason
    return None


class Conversation:
    """Writes one container's log. The log is bounded, since the container decides how much is said."""

    def __init__(self) -> None:
        self._log = bytearray()
        self._seen: set[tuple[int, int]] = set()
        self._calls_left_out = 0

    def add(self, facts: Mapping[str, object], sent: Sequence[Turn], received: Sequence[Turn]) -> None:
        """Log one call. `facts` are the fields of its line other than `turns`."""
        if self._calls_left_out:
            self._calls_left_out += 1
            return
        line = _log_line(facts, self._new_turns(sent, received))
        if len(self._log) + len(line) > MAX_LOG_BYTES:
            self._calls_left_out = 1
        else:
            self._log += line

    def content(self) -> bytes:
        """Return the log so far. A full log ends with a line that says how many calls it lacks."""
        if not self._calls_left_out:
            return bytes(self._log)
        note = Turn("gateway", f"[the log is full: {self._calls_left_out} more calls are left out]")
        return bytes(self._log) + _log_line({}, [note])

    def _new_turns(self, sent: Sequence[Turn], received: Sequence[Turn]) -> list[Turn]:
        """Return the sent turns that no earlier call held, and then every received turn."""
        # The second "ok" of a history is a turn of its own, so a turn is known by its text and its count.
        counts: Counter[Turn] = Counter()
        new_turns = []
        for position, turn in enumerate([*sent, *received]):
            counts[turn] += 1
            identity = (hash(turn), counts[turn])
            was_received = position >= len(sent)
            if was_received or identity not in self._seen:
                new_turns.append(turn)
            self._seen.add(identity)
        return new_turns


def _log_line(facts: Mapping[str, object], turns: Sequence[Turn]) -> bytes:
    rows = [{"role": turn.role, "text": _shortened(turn.text)} for turn in turns]
    line = json.dumps({**facts, "turns": rows}, ensure_ascii=False)
    # A lone surrogate is valid in JSON, and would break whatever prints it later.
    return line.encode(errors="replace") + b"\n"


def _shortened(text: str) -> str:
    excess = len(text) - MAX_TURN_CHARS
    if excess <= 0:
        return text
    return f"{text[:MAX_TURN_CHARS]}\n[{excess} more characters]"
