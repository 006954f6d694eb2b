"""The chain on disk: one record per run, and a folder of artifacts for each."""

import os
import re
import secrets
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from codegenie.core.errors import ChainTamperDetected, CodegenieError
from codegenie.core.files import replacing
from codegenie.core.log import event
from codegenie.core.record import FORMAT_VERSION, BenchRunReport
from codegenie.core.tree import Entry
from codegenie.evidence import links
from codegenie.evidence.keys import SigningKey
from codegenie.evidence.links import Link, tampered

ARTIFACTS = "artifacts"
MAX_RECORD_BYTES = 512 * 2**20
_NO_RUN_LASTS_S = 7 * 24 * 3600
_RECORD_NAME = re.compile(r"[^.].*-[0-9a-f]{8}\.json")


class Chain:
    """The records in one folder. Nothing is read from it that has not been verified."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._verified: dict[str, Link] = {}

    def verify(self) -> list[Link]:
        """Check the records and artifacts that this object has not yet seen. Returns links, oldest first."""
        names = self._names()
        while names != (again := self._names()):  # a listing taken during an append can have a hole
            names = again
        self._verified = {name: self._verified.get(name) or self._check(name) for name in names}
        return links.in_order(self._verified.values())

    def new_artifact_dir(self) -> Path:
        """Where a run that is about to start keeps its files. It is created when the run needs it."""
        return self.folder / ARTIFACTS / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"

    def append(
        self, report: BenchRunReport, artifact_dir: Path, key: SigningKey | None = None
    ) -> BenchRunReport:
        """Link a report after whichever record is last by now, and return it as it was stored."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        report = report.model_copy(update={"artifact_dir": artifact_dir.relative_to(self.folder).as_posix()})
        with FileLock(self.folder / ".lock", mode=0o600):
            name, content = links.seal(report, next(reversed(self.verify()), None), key)
            with replacing(self.folder / name, durable=True) as file:
                file.write(content)
        record = BenchRunReport.model_validate_json(content)
        event("chain.appended", sequence=record.sequence, chain_head=record.chain_head)
        return record

    def find(self, run: str | None = None) -> Link:
        """The record with that sequence number or start of a head; the latest by default."""
        chain = self.verify()
        if not chain:
            raise CodegenieError(
                f"{self.folder} holds no records.", "Make one with `codegenie run`, or give --out."
            )
        if run is None or run.lower() == "latest":
            return chain[-1]
        found = [link for link in chain if str(link.sequence) == run]
        found = found or [link for link in chain if len(run) >= 4 and link.head.startswith(run.lower())]
        if len(found) != 1:
            raise CodegenieError(
                f"{run!r} names {len(found) or 'none'} of the records in {self.folder}.",
                f"Give a number from 1 to {len(chain)}, or 4 or more digits of a head: see `codegenie runs`.",
            )
        return found[0]

    def open(self, link: Link) -> BenchRunReport:
        """The whole record behind a link."""
        path = self.folder / link.name
        content = path.read_bytes()
        if links.unseal(link.name, content)[0] != link:
            raise tampered(link.name, "it changed while it was being read")
        try:
            return BenchRunReport.model_validate_json(content)
        except ValidationError as cause:
            raise CodegenieError(
                f"{path} is not a record of format {FORMAT_VERSION}.", "Upgrade codegenie to read it."
            ) from cause

    def artifact(self, record: BenchRunReport, path: str) -> Entry | None:
        """One of a record's artifacts, by its path in `record.artifacts`. Reading it verifies it again."""
        if path not in record.artifacts:
            return None
        file = self.folder / str(record.artifact_dir) / path
        return Entry("file", record.artifacts[path], file.stat().st_size, False, str(file))

    def require(self, *, head: str | None = None, signer: str | None = None) -> list[Link]:
        """Verify, and catch what the chain alone cannot show: a cut tail, or a full rewrite."""
        chain = self.verify()
        if head and not (chain and chain[-1].head == head):
            earlier = [link.sequence for link in chain if link.head == head]
            raise ChainTamperDetected(
                f"The head of {self.folder} is {chain[-1].head if chain else 'absent'}, not {head}.",
                f"That was record {earlier[0]} of {len(chain)}. If later runs were due, note the new head."
                if earlier
                else f"Records were removed, or the chain was rewritten. {links.REMEDY}",
            )
        if signer and not chain:
            raise ChainTamperDetected(f"{self.folder} holds no signed record.", links.REMEDY)
        # Every record, or a signed run would vouch for whatever was slipped in before it.
        if signer and (stranger := next((link for link in chain if link.signed_by != signer), None)):
            raise tampered(stranger.name, "it is not signed by that key")
        return chain

    def remove_orphans(self) -> int:
        """Remove the artifacts of runs that were killed a week ago or more, and count their folders."""
        chained = {link.artifact_dir for link in self.verify()}
        folders = [
            path
            for path in self.folder.glob(f"{ARTIFACTS}/*Z-*")
            if f"{ARTIFACTS}/{path.name}" not in chained
        ]
        orphans = [path for path in folders if path.stat().st_mtime < time.time() - _NO_RUN_LASTS_S]
        for path in orphans:
            shutil.rmtree(path)
        return len(orphans)

    def _names(self) -> list[str]:
        if not self.folder.exists():
            return []
        return sorted(filter(_RECORD_NAME.fullmatch, os.listdir(self.folder)))

    def _check(self, name: str) -> Link:
        path = self.folder / name
        if not path.is_file() or path.stat().st_size > MAX_RECORD_BYTES:
            raise tampered(name, "it is not a readable record")
        link, artifacts = links.unseal(name, path.read_bytes())
        for relative, digest in artifacts.items():
            file = f"{self.folder}/{relative}"
            if ".." in relative.split("/") or not os.path.isfile(file):
                raise tampered(name, f"its artifact {relative} is missing")
            if Entry.at(file).digest != digest:
                raise tampered(name, f"its artifact {relative} was altered")
        return link
