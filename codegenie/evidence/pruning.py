"""Freeing space in a chain's folder, without making the chain fail to verify."""

import os
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from codegenie.core.log import warn
from codegenie.core.store import Freed
from codegenie.evidence import links
from codegenie.evidence.artifacts import ARTIFACTS, FOLDER_NAME, blobs_of
from codegenie.evidence.chain import Chain
from codegenie.evidence.keys import SigningKey
from codegenie.evidence.links import Link, PruneRecord
from codegenie.evidence.pending import PENDING, store_is_in_use


@dataclass(frozen=True)
class Swept:
    """What a sweep removed. `pruned_digests` are the blobs that are gone from the store."""

    unchained_folders: int = 0
    freed: Freed = field(default_factory=Freed)
    pruned_digests: frozenset[str] = frozenset()


def give_up_artifacts(chain: Chain, before: Link, key: SigningKey | None) -> int:
    """Chain the fact that the runs before `before` keep no artifacts. Returns how many runs that adds.

    The fact comes first, so the chain verifies however much of the removal then happens.
    """
    with chain.locked():
        records = chain.verify()
        already_before = links.pruned_before(records)
        count = sum(link.is_run and already_before <= link.sequence < before.sequence for link in records)
        if count == 0:
            return 0
        chain.append_decision(PruneRecord(artifacts_before=before.sequence, ended_at=datetime.now(UTC)), key)
        return count


def sweep(chain: Chain) -> Swept:
    """Remove every artifact that no record needs: those of pruned runs, and what killed runs left over."""
    if not chain.folder.is_dir():
        return Swept()
    with chain.locked():
        records = chain.verify()
        if store_is_in_use(chain):
            warn(
                "prune.postponed",
                "No artifact was removed, since a run is under way or unchained: see"
                f" {chain.folder / PENDING}. Run `codegenie prune` again once it is in the chain.",
            )
            return Swept()
        pruned_before = links.pruned_before(records)
        kept = [link for link in records if link.is_run and link.sequence >= pruned_before]
        needed = _needed_blobs(chain, kept)
        unneeded = frozenset(chain.store.digests() - needed)
        freed = chain.store.remove_all_but(needed)
        unneeded_folders = _unneeded_folders(chain, kept)
        for folder in unneeded_folders:
            freed += _files_in(folder)
            shutil.rmtree(folder)
        chained = {link.artifact_dir for link in records}
        unchained = [path for path in unneeded_folders if f"{ARTIFACTS}/{path.name}" not in chained]
        return Swept(len(unchained), freed, unneeded)


def _needed_blobs(chain: Chain, runs: list[Link]) -> set[str]:
    needed: set[str] = set()
    for link in runs:
        if link.format_version > 1:
            needed |= blobs_of(chain.artifact_digests(link), chain.store)
    return needed


def _unneeded_folders(chain: Chain, runs: list[Link]) -> list[Path]:
    needed = {link.artifact_dir for link in runs}
    return [
        path
        for path in chain.folder.glob(f"{ARTIFACTS}/*")
        if FOLDER_NAME.fullmatch(path.name)
        and f"{ARTIFACTS}/{path.name}" not in needed
        and path.is_dir()
        and not path.is_symlink()
    ]


def _files_in(folder: Path) -> Freed:
    """Count the plain files of a folder of format 1. One of format 2 holds only links."""
    found = Freed()
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                found += Freed(1, path.stat().st_size)
    return found
