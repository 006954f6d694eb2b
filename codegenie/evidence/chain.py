"""The chain on disk: its records, the store that holds their artifacts, and the journals of runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import ValidationError

from codegenie.core.answer import FORMAT_1_PACK, Artifact
from codegenie.core.errors import ChainTamperDetected, CodegenieError
from codegenie.core.files import replacing
from codegenie.core.log import event
from codegenie.core.record import FORMAT_VERSION, Attempt, BenchRunReport
from codegenie.core.store import Store
from codegenie.core.tree import PLAIN_MODE, Entry
from codegenie.core.waiver import Waiver
from codegenie.evidence import links
from codegenie.evidence.artifacts import STORE, lay_links
from codegenie.evidence.keys import SigningKey
from codegenie.evidence.links import Link, PruneRecord, tampered
from codegenie.evidence.verifier import Depth, Verifier

_SHORTEST_HEAD = 4
_ARTIFACT_NAMES = (*Artifact, FORMAT_1_PACK)
_Record = TypeVar("_Record", BenchRunReport, Waiver)


class Chain:
    """The records in one folder. Nothing is read from it that has not been verified."""

    def __init__(self, folder: Path, depth: Depth = Depth.CHANGES) -> None:
        self.folder = folder
        self.store = Store(folder / STORE)
        self._verifier = Verifier(folder, depth)
        self._lock = FileLock(folder / ".lock", mode=0o600)
        self.pruned_before = 0  # as of the last verification, runs before this one have no artifacts

    def verify(self) -> list[Link]:
        """Check what this object has not yet seen. Returns the link of every record, oldest first."""
        chain = self._verifier.verify()
        self.pruned_before = links.pruned_before(chain)
        return chain

    def runs(self) -> list[Link]:
        """Verify, and return the links of the records that are of runs."""
        return [link for link in self.verify() if link.is_run]

    def locked(self) -> FileLock:
        """Return the lock that every writer of this folder holds. A holder may take it again."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        return self._lock

    def append(self, report: BenchRunReport, key: SigningKey | None = None) -> BenchRunReport:
        """Chain a report whose artifacts are in the store, and return it as it was stored."""
        with self.locked():
            artifact_dir = lay_links(self.folder, report.artifacts)
            content = self.append_record(report.model_copy(update={"artifact_dir": artifact_dir}), key)
        return BenchRunReport.model_validate_json(content)

    def append_record(self, record: BenchRunReport | PruneRecord | Waiver, key: SigningKey | None) -> bytes:
        """Link a record after whichever is last by now, and return its bytes."""
        with self.locked():
            last = next(reversed(self.verify()), None)
            name, content = links.seal(record, last, key)
            with replacing(self.folder / name, durable=True) as file:
                file.write(content)
        link, _ = links.unseal(name, content)
        event("chain.appended", sequence=link.sequence, chain_head=link.head)
        return content

    def append_decision(self, record: PruneRecord | Waiver, key: SigningKey | None) -> bytes:
        """Chain a record that changes what earlier ones mean. A signed chain takes it only with its key."""
        with self.locked():
            signer = self.verify()[-1].signed_by
            if signer and (key is None or key.public != signer):
                raise CodegenieError(
                    f"The chain in {self.folder} is signed, so the record of this {record.record_of}"
                    " needs the same key.",
                    "Give it with --sign-key.",
                )
            return self.append_record(record, key)

    def find(self, run: str | None = None) -> Link:
        """Return the run with that sequence number or start of a head, or by default the latest."""
        chain = self.verify()
        runs = [link for link in chain if link.is_run]
        if not runs:
            raise CodegenieError(
                f"{self.folder} holds no records.", "Make one with `codegenie run`, or give --out."
            )
        if run is None or run.lower() == "latest":
            return runs[-1]
        found = [link for link in chain if str(link.sequence) == run]
        if not found and len(run) >= _SHORTEST_HEAD:
            found = [link for link in chain if link.head.startswith(run.lower())]
        if len(found) != 1:
            raise CodegenieError(
                f"{run!r} names {len(found) or 'none'} of the records in {self.folder}.",
                f"Give a number from 1 to {len(chain)}, or 4 or more digits of a head: see `codegenie runs`.",
            )
        if not found[0].is_run:
            raise CodegenieError(
                f"Record {found[0].sequence} in {self.folder} is of a {found[0].record_of}, not of a run.",
                "Choose one that `codegenie runs` lists.",
            )
        return found[0]

    def open(self, link: Link) -> BenchRunReport:
        """Return the whole record of a run."""
        return self._open_as(BenchRunReport, link)

    def open_waiver(self, link: Link) -> Waiver:
        """Return the whole record of a waiver."""
        return self._open_as(Waiver, link)

    def _open_as(self, model: type[_Record], link: Link) -> _Record:
        content, _ = self._read(link)
        try:
            return model.model_validate_json(content)
        except ValidationError as cause:
            raise CodegenieError(
                f"{self.folder / link.name} is not a record of format {FORMAT_VERSION} or earlier.",
                "Upgrade codegenie to read it.",
            ) from cause

    def artifact_digests(self, link: Link) -> Mapping[str, str]:
        """Return a record's `artifacts`, which is quicker than opening all of it."""
        _, digests = self._read(link)
        return digests

    def is_pruned(self, record: BenchRunReport) -> bool:
        """Whether a later record says that this run's artifacts were removed."""
        return record.sequence is not None and record.sequence < self.pruned_before

    def artifacts(self, record: BenchRunReport, attempt: Attempt) -> dict[str, Entry]:
        """Return the files of an attempt by name; none if they were pruned. Reading one verifies it again."""
        if self.is_pruned(record):
            return {}
        entries = {}
        for name in _ARTIFACT_NAMES:
            path = f"{attempt.folder}/{name}"
            if path in record.artifacts:
                file = f"{self.folder}/{record.artifact_dir}/{path}"
                entries[name] = Entry("file", record.artifacts[path], os.path.getsize(file), PLAIN_MODE, file)
        return entries

    def require(self, *, head: str | None = None, signer: str | None = None) -> list[Link]:
        """Verify, and catch what the chain alone cannot show: a cut tail, or a full rewrite."""
        chain = self.verify()
        if head:
            self._require_head(chain, head)
        if signer:
            self._require_signer(chain, signer)
        return chain

    def _require_head(self, chain: list[Link], head: str) -> None:
        actual = chain[-1].head if chain else "absent"
        if actual == head:
            return
        problem = f"The head of {self.folder} is {actual}, not {head}."
        for link in chain:
            if link.head == head:
                remedy = f"That was record {link.sequence} of {len(chain)}."
                raise ChainTamperDetected(problem, f"{remedy} If later runs were due, note the new head.")
        raise ChainTamperDetected(
            problem, f"Records were removed, or the chain was rewritten. {links.REMEDY}"
        )

    def _require_signer(self, chain: list[Link], signer: str) -> None:
        if not chain:
            raise ChainTamperDetected(f"{self.folder} holds no signed record.", links.REMEDY)
        # Every record needs the signature, or a signed run would vouch for whatever was slipped in before it.
        for link in chain:
            if link.signed_by != signer:
                raise tampered(link.name, "it is not signed by that key")

    def _read(self, link: Link) -> tuple[bytes, Mapping[str, str]]:
        content = (self.folder / link.name).read_bytes()
        link_now, artifact_digests = links.unseal(link.name, content)
        if link_now != link:
            raise tampered(link.name, "it changed while it was being read")
        return content, artifact_digests
