"""Where a record's artifacts lie in the chain's folder, and whether they are the ones that were chained.

In format 1, `artifact_dir` holds the files themselves. In format 2 their bytes lie in the store, and
`artifact_dir` holds a symlink for each. That folder is named by what it lists, so equal runs share one.
"""

import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from codegenie.core.answer import Artifact, blobs_named_by
from codegenie.core.digests import value_digest
from codegenie.core.files import flush_to_disk
from codegenie.core.store import Store, blob_name
from codegenie.core.tree import folders
from codegenie.evidence.links import Link
from codegenie.evidence.memo import Memo

STORE = "store"
ARTIFACTS = "artifacts"
FOLDER_NAME = re.compile(r"[0-9a-f]{32}|\d{8}T\d{6}Z-[0-9a-f]{8}")  # in format 2, and in format 1


def lay_links(chain_folder: Path, artifacts: Mapping[str, str]) -> str:
    """Give each artifact a readable name that leads to its blob. Returns the record's `artifact_dir`."""
    name = blob_name(value_digest(dict(artifacts)))[:32]
    artifact_dir = f"{ARTIFACTS}/{name}"
    wanted = {f"{artifact_dir}/{path}": digest for path, digest in artifacts.items()}
    missing = [path for path, digest in wanted.items() if not _leads_to(chain_folder, path, digest)]
    new_folders = sorted(folders(missing))
    for folder in new_folders:
        (chain_folder / folder).mkdir(0o700, exist_ok=True)
    for path in missing:
        draft = (chain_folder / path).with_name(f".{secrets.token_hex(8)}.tmp")
        draft.symlink_to(_target(path, wanted[path]))
        draft.replace(chain_folder / path)
    for folder in new_folders:
        flush_to_disk(chain_folder / folder)
    return artifact_dir


def blobs_of(artifacts: Mapping[str, str], store: Store) -> set[str]:
    """Return the digests of all that some artifacts need from the store: themselves, and answers' files."""
    needed = set(artifacts.values())
    for digest in {digest for path, digest in artifacts.items() if _is_manifest(path)}:
        needed |= _files_of_answer(digest, store)
    return needed


class ArtifactChecker:
    """Checks the artifacts of a chain's records. What several records share is looked at once."""

    def __init__(self, chain_folder: Path, memo: Memo) -> None:
        self._folder = chain_folder
        self._store = Store(chain_folder / STORE)
        self._memo = memo
        self._sound_answers: set[str] = set()

    def first_fault(self, link: Link, artifacts: Mapping[str, str]) -> str | None:
        """Return what is wrong with a record's artifacts, if anything is."""
        for name, digest in artifacts.items():
            path = f"{link.artifact_dir}/{name}"
            try:
                fault = self._fault(link, path, digest)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                fault = "is unreadable"
            if fault:
                return f"its artifact {path} {fault}"
        return None

    def _fault(self, link: Link, path: str, digest: str) -> str | None:
        if ".." in path.split("/") or path.startswith("/"):
            return "is missing"
        if link.format_version == 1:
            return self._file_fault(path, digest)
        fault = self._blob_fault(digest) or self._name_fault(path, digest)
        if fault or not _is_manifest(path):
            return fault
        return self._answer_fault(digest)

    def _name_fault(self, path: str, digest: str) -> str | None:
        # No symlink changes without its folder changing, so the memo needs to watch only the folder.
        self._memo.digest(path.rpartition("/")[0])
        if _leads_to(self._folder, path, digest):
            return None
        return self._file_fault(path, digest)  # a copy of the chain may have files in place of the links

    def _answer_fault(self, manifest_digest: str) -> str | None:
        if manifest_digest in self._sound_answers:
            return None
        for digest in sorted(_files_of_answer(manifest_digest, self._store)):
            fault = self._blob_fault(digest)
            if fault:
                return f"needs the file {STORE}/{blob_name(digest)}, which {fault}"
        self._sound_answers.add(manifest_digest)
        return None

    def _blob_fault(self, digest: str) -> str | None:
        return self._file_fault(f"{STORE}/{blob_name(digest)}", digest)

    def _file_fault(self, path: str, digest: str) -> str | None:
        found = self._memo.digest(path)
        if found is None:
            return "is missing"
        if found != digest:
            return "was altered"
        return None


def _is_manifest(path: str) -> bool:
    return path.rpartition("/")[2] == Artifact.ANSWER


def _files_of_answer(manifest_digest: str, store: Store) -> set[str]:
    manifest = store.entry(manifest_digest, os.path.getsize(store.path(manifest_digest)))
    return blobs_named_by(manifest, store)


def _target(path: str, digest: str) -> str:
    """Return the way from an artifact's folder to its blob. It is relative, so the chain can be moved."""
    return "../" * path.count("/") + f"{STORE}/{blob_name(digest)}"


def _leads_to(chain_folder: Path, path: str, digest: str) -> bool:
    try:
        return os.readlink(f"{chain_folder}/{path}") == _target(path, digest)
    except OSError:
        return False
