"""Sealing and checking records. Nothing here touches the disk.

A chain is valid when:
- each record's bytes, less its `chain_head` and `signature` members, hash to its `chain_head`;
- its file's name ends in the first 8 digits of that head;
- the sequence numbers are 1 to n, and each `prev_hash` is the head before it (null at first);
- a record that names a signer carries that key's signature of its head.

Most records are of runs. Any other says what it is in its member `record_of`.
"""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

import rfc8785
from blake3 import blake3

from codegenie.core.errors import ChainTamperDetected
from codegenie.core.model import Model
from codegenie.core.record import FORMAT_VERSION, BenchRunReport, sut_label
from codegenie.core.waiver import Waiver
from codegenie.evidence.keys import SigningKey, is_signature

REMEDY = "Restore it from a copy that you trust. To start a new chain, give another --out."


class PruneRecord(Model):
    """The fact that the artifacts of every run before the record `artifacts_before` were removed."""

    format_version: int = FORMAT_VERSION
    record_of: Literal["prune"] = "prune"
    artifacts_before: int
    ended_at: datetime


class Link(NamedTuple):
    """What is kept in memory of a verified record. The fields that it does not have are empty."""

    name: str
    sequence: int
    head: str
    prev_hash: str | None
    signed_by: str | None
    format_version: int
    record_of: str
    task_class: str = ""
    sut_name: str = ""
    sut_digest: str = ""
    artifact_dir: str = ""
    journal_id: str | None = None
    artifacts_before: int = 0
    sut_version: str | None = None
    model: str | None = None

    @property
    def is_run(self) -> bool:
        """Whether this is the record of a run."""
        return self.record_of == "run"

    @property
    def sut_label(self) -> str:
        """The SUT's name, with its version and its model."""
        return sut_label(self.sut_name, self.sut_version, self.model)


def seal(
    record: BenchRunReport | PruneRecord | Waiver, after: Link | None, key: SigningKey | None
) -> tuple[str, bytes]:
    """Return the file name and the canonical bytes (RFC 8785) of the record that follows `after`."""
    body = record.model_dump(mode="json", exclude={"chain_head", "signature"})
    body |= {"sequence": 1, "prev_hash": None, "signed_by": None}
    if after:
        body |= {"sequence": after.sequence + 1, "prev_hash": after.head}
    if key:
        body["signed_by"] = key.public
    head = blake3(rfc8785.dumps(body)).hexdigest()
    signature = key.sign(head) if key else None
    content = rfc8785.dumps({**body, "chain_head": head, "signature": signature})
    return f"{record.ended_at:%Y%m%dT%H%M%S%fZ}-{head[:8]}.json", content


def unseal(name: str, content: bytes) -> tuple[Link, Mapping[str, str]]:
    """Check one record by itself. Returns its link, and the digests of its artifacts by path."""
    try:
        record = json.loads(content)
        _require_sealed(name, content, record)
        link = _link(name, record)
        if not link.is_run:
            return link, {}
        return link, dict(record["artifacts"].items())
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as cause:
        raise tampered(name, "it is not a readable record") from cause


def in_order(links: Iterable[Link]) -> list[Link]:
    """Check that records form one unbroken chain, and return them by sequence."""
    ordered = sorted(links, key=lambda link: link.sequence)
    previous_head = None
    for expected, link in enumerate(ordered, start=1):
        if link.sequence > expected:
            raise tampered(link.name, f"record {expected}, which comes before it, is missing")
        if link.sequence < expected:
            raise tampered(link.name, f"another record also has the number {link.sequence}")
        if link.prev_hash != previous_head:
            raise tampered(link.name, "its prev_hash is not the head of the record before it")
        if link.artifacts_before > link.sequence:
            raise tampered(link.name, "it prunes the artifacts of runs that come after it")
        previous_head = link.head
    return ordered


def pruned_before(links: Iterable[Link]) -> int:
    """Return the sequence number below which runs have no artifacts left; 0 if none were pruned."""
    return max((link.artifacts_before for link in links), default=0)


def tampered(name: str, why: str) -> ChainTamperDetected:
    """Return the error for one record's file."""
    return ChainTamperDetected(f"The chain is broken at {name}: {why}.", REMEDY)


def _require_sealed(name: str, content: bytes, record: dict[str, Any]) -> None:
    head, signature, signer = record["chain_head"], record["signature"], record["signed_by"]
    covered = content
    for member in ("chain_head", "signature"):  # cut from the bytes, so that not one of them can change
        covered = covered.replace(f'"{member}":{json.dumps(record[member])},'.encode(), b"", 1)
    if blake3(covered).hexdigest() != head:
        raise tampered(name, "its content does not match its chain_head")
    if (signer or signature) and not is_signature(signer, signature, head):
        raise tampered(name, "its signature is not valid")
    if not name.endswith(f"-{head[:8]}.json"):
        raise tampered(name, "its content belongs to another file")


def _link(name: str, record: dict[str, Any]) -> Link:
    link = Link(
        name=name,
        sequence=int(record["sequence"]),
        head=record["chain_head"],
        prev_hash=record["prev_hash"],
        signed_by=record["signed_by"],
        format_version=int(record["format_version"]),
        record_of=record.get("record_of", "run"),
    )
    if link.record_of == "prune":
        return link._replace(artifacts_before=int(record["artifacts_before"]))
    if not link.is_run:
        return link
    return link._replace(
        task_class=record["task_class"],
        sut_name=record["sut"]["name"],
        sut_version=record["sut"].get("version"),
        model=record["sut"].get("model"),
        sut_digest=record["sut_digest"],
        artifact_dir=str(record["artifact_dir"]),
        journal_id=record.get("journal_id"),
    )
