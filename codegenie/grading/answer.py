"""A SUT's answer as it is stored: what it changed, what it left in $OUT_DIR, and how it ended.

Records keep these files, so their format is part of the record's.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from codegenie.core.score import ReservedCode
from codegenie.core.tree import Entry

MANIFEST = "answer.json"
PACK = "answer.pack"  # the contents of the files, back to back; the manifest has their offsets
STDOUT = "sut.stdout.log"
STDERR = "sut.stderr.log"
CONVERSATION = "sut.conversation.jsonl"
ANSWER_FILES = (MANIFEST, PACK, STDOUT, STDERR, CONVERSATION)

_TREES = ("workspace", "out")


@dataclass(frozen=True)
class Answer:
    """`workspace` is relative to the case's input; None there means deleted."""

    execution_id: str | None
    exit_code: int | None
    wall_clock_ms: int = 0
    failure_code: ReservedCode | None = None
    failure_detail: str = ""
    workspace: Mapping[str, Entry | None] = field(default_factory=dict)
    out: Mapping[str, Entry | None] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        """Write the manifest. The entries must point into the folder's pack."""
        content = {part.name: getattr(self, part.name) for part in fields(self)}
        for name in _TREES:
            content[name] = {path: entry and _row(entry) for path, entry in sorted(content[name].items())}
        (folder / MANIFEST).write_text(json.dumps(content))

    @classmethod
    def load(cls, folder: Path) -> "Answer":
        """Read the answer in an attempt's folder."""
        content = json.loads((folder / MANIFEST).read_bytes())
        for name in _TREES:
            content[name] = {path: row and _entry(row, folder) for path, row in content[name].items()}
        return cls(**content)


def write_log(folder: Path, name: str, content: bytes) -> None:
    """Keep a log, unless it is empty."""
    if content:
        (folder / name).write_bytes(content)


def read_log(folder: Path, name: str) -> str:
    """A log as text."""
    path = folder / name
    return path.read_bytes().decode(errors="replace") if path.exists() else ""


def _row(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in ("kind", "digest", "size", "executable", "offset")}


def _entry(row: dict[str, Any], folder: Path) -> Entry:
    entry = Entry(row["kind"], row["digest"], row["size"], 0, str(folder / PACK), row["offset"])
    return entry.with_executable(row["executable"])
