"""Sealing and checking records. Nothing here touches the disk.

A chain is valid when:
- each record's bytes, less its `chain_head` and `signature` members, hash to its `chain_head`;
- its file's name ends in the first 8 digits of that head;
- the sequence numbers are 1 to n, and each `prev_hash` is the head before it (null at first);
- a record that names a signer carries that key's signature of its head.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import rfc8785
from blake3 import blake3

from codegenie.core.errors import ChainTamperDetected
from codegenie.core.record import BenchRunReport
from codegenie.evidence.keys import SigningKey, is_signature

REMEDY = "Restore it from a copy that you trust. To start a new chain, give another --out."


@dataclass(frozen=True, slots=True)
class Link:
    """What is kept in memory of a verified record."""

    name: str
    sequence: int
    head: str
    prev_hash: str | None
    signed_by: str | None
    task_class: str
    sut_name: str
    sut_digest: str
    artifact_dir: str


def seal(report: BenchRunReport, after: Link | None, key: SigningKey | None) -> tuple[str, bytes]:
    """The file name and the canonical bytes (RFC 8785) of a report as the record that follows `after`."""
    body = report.model_dump(mode="json", exclude={"chain_head", "signature"})
    body["sequence"], body["prev_hash"] = (after.sequence + 1, after.head) if after else (1, None)
    body["signed_by"] = key.public if key else None
    head = blake3(rfc8785.dumps(body)).hexdigest()
    content = rfc8785.dumps({**body, "chain_head": head, "signature": key.sign(head) if key else None})
    return f"{report.ended_at:%Y%m%dT%H%M%S%fZ}-{head[:8]}.json", content


def unseal(name: str, content: bytes) -> tuple[Link, Mapping[str, str]]:
    """Check one record by itself. Returns its link, and the digests of its artifacts by path."""
    try:
        record = json.loads(content)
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
        about = (record["task_class"], record["sut"]["name"], record["sut_digest"], record["artifact_dir"])
        link = Link(name, int(record["sequence"]), head, record["prev_hash"], signer, *about)
        return link, {
            f"{record['artifact_dir']}/{path}": digest for path, digest in record["artifacts"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as cause:
        raise tampered(name, "it is not a readable record") from cause


def in_order(links: Iterable[Link]) -> list[Link]:
    """Check that records form one unbroken chain, and return them by sequence."""
    ordered = sorted(links, key=lambda link: link.sequence)
    previous: Link | None = None
    for expected, link in enumerate(ordered, start=1):
        if link.sequence > expected:
            raise tampered(link.name, f"record {expected}, which comes before it, is missing")
        if link.sequence < expected:
            raise tampered(link.name, f"another record also has the number {link.sequence}")
        if link.prev_hash != (previous and previous.head):
            raise tampered(link.name, "its prev_hash is not the head of the record before it")
        previous = link
    return ordered


def tampered(name: str, why: str) -> ChainTamperDetected:
    """The error for one file."""
    return ChainTamperDetected(f"The chain is broken at {name}: {why}.", REMEDY)
