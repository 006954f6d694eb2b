"""A SUT's answer, the execution that gave it, and the files in which both are kept."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from codegenie.core.score import ReservedCode
from codegenie.core.store import Store
from codegenie.core.tree import PLAIN_MODE, Delta, Entry, Tree


class Artifact(StrEnum):
    """The files that an attempt may leave. Records name them, so they are part of the record's format."""

    SETUP_LOG = "setup.log"
    ANSWER = "answer.json"
    SUT_STDOUT = "sut.stdout.log"
    SUT_STDERR = "sut.stderr.log"
    SUT_CONVERSATION = "sut.conversation.jsonl"
    DIFF = "changes.diff"
    CHECKS = "checks.json"
    CHECKS_LOG = "checks.log"
    SUITE_LOG = "suite.log"
    RUBRIC_LOG = "rubric.log"
    RUBRIC_CONVERSATION = "rubric.conversation.jsonl"


FORMAT_1_PACK = "answer.pack"  # in format 1, the contents of an answer's files lie here, back to back


@dataclass(frozen=True)
class Answer:
    """What a SUT changed in the case's input, what it left in $OUT_DIR, what it printed and how it ended.

    It holds no time and no id, so two executions that did the same have one answer, which is stored once.
    """

    exit_code: int | None
    failure_code: ReservedCode | None = None
    failure_detail: str = ""
    workspace: Delta = field(default_factory=dict)
    out: Delta = field(default_factory=dict)
    stdout: bytes = b""
    stderr: bytes = b""

    def failed(self, code: ReservedCode, detail: str) -> "Answer":
        """Return this answer as a failure. An earlier failure stands."""
        if self.failure_code:
            return self
        return replace(self, failure_code=code, failure_detail=detail)

    def files(self) -> Iterator[Entry]:
        """Yield every file and symlink of the answer that has any content."""
        for entry in (*self.workspace.values(), *self.out.values()):
            if entry is not None and entry.size > 0:
                yield entry

    def kept_in(self, store: Store) -> "Answer":
        """Put the contents of the answer's files in a store, and return the answer with that source."""
        return replace(self, workspace=_kept(self.workspace, store), out=_kept(self.out, store))

    def artifacts(self) -> dict[str, Entry]:
        """Return the manifest, which names each file's content by its digest, and the two logs."""
        manifest = {
            "exit_code": self.exit_code,
            "failure_code": self.failure_code,
            "failure_detail": self.failure_detail,
            "workspace": entry_rows(self.workspace),
            "out": entry_rows(self.out),
        }
        content = json.dumps(manifest, sort_keys=True).encode()
        return {
            Artifact.ANSWER: Entry.of(content),
            **log_artifact(Artifact.SUT_STDOUT, self.stdout),
            **log_artifact(Artifact.SUT_STDERR, self.stderr),
        }

    @classmethod
    def from_artifacts(cls, artifacts: Tree, store: Store) -> "Answer":
        """Read an answer of either format. Its files' contents are in the store, or in format 1's pack."""
        manifest = json.loads(artifacts[Artifact.ANSWER].read())
        pack = artifacts.get(FORMAT_1_PACK)
        return cls(
            exit_code=manifest["exit_code"],
            failure_code=manifest["failure_code"],
            failure_detail=manifest["failure_detail"],
            workspace=read_entry_rows(manifest["workspace"], store, pack),
            out=read_entry_rows(manifest["out"], store, pack),
            stdout=read_log(artifacts, Artifact.SUT_STDOUT),
            stderr=read_log(artifacts, Artifact.SUT_STDERR),
        )


def new_execution_id() -> str:
    """Draw the id of an execution that has just happened."""
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Execution:
    """One time that a SUT worked on a case. Cache hits and regrades keep its id. A replay has none."""

    answer: Answer
    wall_clock_ms: int = 0
    id: str | None = field(default_factory=new_execution_id)


def log_artifact(name: Artifact, content: bytes) -> dict[str, Entry]:
    """Return a log as a tree of one file, or as an empty tree if nothing was logged."""
    if not content:
        return {}
    return {name: Entry.of(content)}


def read_log(artifacts: Tree, name: Artifact) -> bytes:
    """Return the content of a log, which is absent when it would be empty."""
    if name not in artifacts:
        return b""
    return artifacts[name].read()


def blobs_named_by(manifest: Entry, store: Store) -> set[str]:
    """Return the digests of the contents that an answer's manifest needs from the store."""
    answer = Answer.from_artifacts({Artifact.ANSWER: manifest}, store)
    return {entry.digest for entry in answer.files()}


def _kept(delta: Delta, store: Store) -> Delta:
    kept = dict(delta)
    for path, entry in delta.items():
        if entry is not None and entry.size > 0:
            kept[path] = store.add(entry)
    return kept


def entry_rows(delta: Delta) -> dict[str, dict[str, Any] | None]:
    """Return a tree or a delta as plain data, which names each content by its digest."""
    rows: dict[str, dict[str, Any] | None] = dict.fromkeys(delta)
    for path, entry in delta.items():
        if entry is not None:
            rows[path] = {
                "kind": entry.kind,
                "digest": entry.digest,
                "size": entry.size,
                "mode": entry.mode,
                "written": entry.written,
            }
    return rows


def read_entry_rows(rows: dict[str, dict[str, Any] | None], store: Store, pack: Entry | None = None) -> Delta:
    """Read what `entry_rows` wrote. The contents are in the store, or in format 1's pack."""
    delta: dict[str, Entry | None] = {}
    for path, row in rows.items():
        if row is None:
            delta[path] = None
        elif "offset" in row:
            delta[path] = _format_1_entry(row, pack)
        else:
            source = store.path(row["digest"])
            delta[path] = Entry(
                row["kind"], row["digest"], row["size"], row["mode"], source, written=row["written"]
            )
    return delta


def _format_1_entry(row: dict[str, Any], pack: Entry | None) -> Entry:
    """Format 1 has only the executable bit and no times. It has no pack when every file is empty."""
    source = b"" if pack is None else pack.source
    entry = Entry(row["kind"], row["digest"], row["size"], PLAIN_MODE, source, row["offset"], written=1)
    return entry.with_executable(row["executable"] or row["kind"] == "dir")
