"""Verifying the folder of a chain: its records, their order, and the artifacts that they name."""

import os
import re
from enum import Enum, auto
from pathlib import Path

from codegenie.core.errors import ChainTamperDetected
from codegenie.core.tree import digest_of
from codegenie.evidence import links
from codegenie.evidence.artifacts import ArtifactChecker
from codegenie.evidence.links import Link, tampered
from codegenie.evidence.memo import Memo

MAX_RECORD_BYTES = 512 * 2**20
_RECORD_NAME = re.compile(r"[^.].*-[0-9a-f]{8}\.json")


class Depth(Enum):
    """How much of a chain is hashed."""

    RECORDS = auto()  # every record, and no artifact
    CHANGES = auto()  # the records and artifacts that changed on disk since this user last verified them
    EVERYTHING = auto()


class Verifier:
    """Verifies one folder. Asked again, it looks only at the records that were added since."""

    def __init__(self, folder: Path, depth: Depth) -> None:
        self._folder = folder
        self._depth = depth
        self._memo: Memo | None = None

    def verify(self) -> list[Link]:
        """Return the link of every record, oldest first."""
        while True:
            names = self._record_names()
            try:
                return self._verify(names)
            except ChainTamperDetected:
                self._memo = None
                # A listing taken during an append can have a hole, and a prune can overtake a reader.
                if self._record_names() == names:
                    Memo(self._folder).discard()
                    raise

    def _verify(self, names: list[str]) -> list[Link]:
        if not names:
            return []
        memo = self._open_memo()
        checker = ArtifactChecker(self._folder, memo)
        found = {name: memo.links[name] for name in names if name in memo.links}
        artifact_faults = {}
        for name in names:
            if name in found:
                continue
            link, artifacts = links.unseal(name, self._read_record(name, memo))
            found[name] = link
            if self._depth is not Depth.RECORDS:
                artifact_faults[name] = checker.first_fault(link, artifacts)

        chain = links.in_order(found.values())
        pruned_before = links.pruned_before(chain)
        for link in chain:
            fault = artifact_faults.get(link.name)
            if fault and link.sequence >= pruned_before:
                raise tampered(link.name, fault)
        memo.links = found
        if self._depth is not Depth.RECORDS:
            memo.save()
        return chain

    def _open_memo(self) -> Memo:
        if self._memo is None:
            self._memo = Memo(self._folder)
            if self._depth is Depth.CHANGES:
                self._memo.load()
        return self._memo

    def _read_record(self, name: str, memo: Memo) -> bytes:
        path = self._folder / name
        if not path.is_file() or path.stat().st_size > MAX_RECORD_BYTES:
            raise tampered(name, "it is not a readable record")
        remembered_digest = memo.digest(name)
        content = path.read_bytes()
        if digest_of(content) != remembered_digest:
            raise tampered(name, "it changed while it was being read")
        return content

    def _record_names(self) -> list[str]:
        if not self._folder.exists():
            return []
        return sorted(name for name in os.listdir(self._folder) if _RECORD_NAME.fullmatch(name))
