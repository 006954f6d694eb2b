"""Fetch a recipe's file from two commits or from two releases. Downloads stay in the user's cache."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from codegenie.benches.git import GitFailed, git
from codegenie.core.errors import CodegenieError
from codegenie.core.pins import is_source_pin
from codegenie.core.tree import digest_of
from codegenie.pairs.models import Recipe
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.syntax import MAX_SOURCE_BYTES
from codegenie.sandbox.assets import user_cache
from codegenie.sandbox.releases import files_of
from codegenie.sandbox.wheels import Wheels

_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REMOTE = re.compile(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:")
_MIRRORED_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/heads/upstream-head")
_ALL_HISTORY = "--depth=2147483647"  # Unlike --unshallow, git accepts this for a copy that is complete.


class FetchFailed(CodegenieError):
    """The upstream code could not be fetched."""


@dataclass(frozen=True)
class Fetched:
    """A recipe's file on each side, and the recipe with its commits as full hashes."""

    pinned_recipe: Recipe
    sources: Mapping[SideName, bytes]


def is_remote(repo: str) -> bool:
    """Whether a recipe's `repo` is an address rather than a folder."""
    return bool(_REMOTE.match(repo))


def is_full_hash(version: str) -> bool:
    """Whether a version is a commit's full hash, which cannot come to mean another commit."""
    return bool(_FULL_HASH.fullmatch(version))


class Upstream:
    """Fetches the code that recipes point to. Nothing that it fetches is run, or unpacked to the disk."""

    def __init__(self) -> None:
        self._wheels = Wheels()

    def prefetch(self, recipes: Iterable[Recipe]) -> None:
        """Download many wheels with few runs of pip. `fetch` later reports each wheel that failed."""
        pins = []
        for recipe in recipes:
            if recipe.repo is None:
                pins += [recipe.vulnerable, recipe.fixed]
        with suppress(CodegenieError):
            self._wheels.fetch(pins, None)

    def fetch(self, recipe: Recipe, base: Path) -> Fetched:
        """Fetch both versions of a recipe's file. The path of a local repository is relative to `base`."""
        fixed_path = recipe.fixed_path or recipe.path
        if recipe.repo is None:
            vulnerable = self._read_from_release(recipe.vulnerable, recipe.path)
            fixed = self._read_from_release(recipe.fixed, fixed_path)
            return Fetched(recipe, {"vulnerable": vulnerable, "fixed": fixed})
        try:
            repo = base / recipe.repo
            if is_remote(recipe.repo):
                repo = _mirror(recipe.repo, [recipe.vulnerable, recipe.fixed])
            vulnerable_commit = _full_hash(repo, recipe.vulnerable)
            fixed_commit = _full_hash(repo, recipe.fixed)
            vulnerable = _read_from_commit(repo, vulnerable_commit, recipe.path)
            fixed = _read_from_commit(repo, fixed_commit, fixed_path)
        except GitFailed as error:
            raise FetchFailed(
                f"{recipe.repo}: {error.problem}", "Check the recipe's repo, commits and path."
            ) from error
        pinned = recipe.model_copy(update={"vulnerable": vulnerable_commit, "fixed": fixed_commit})
        return Fetched(pinned, {"vulnerable": vulnerable, "fixed": fixed})

    def _read_from_release(self, pin: str, path: str) -> bytes:
        try:
            if is_source_pin(pin):
                return _read_from_source_release(pin, path)
            wheels = self._wheels.fetch([pin], None)
        except CodegenieError as error:
            raise FetchFailed(error.problem, error.remedy) from error
        [(name, wheel)] = wheels.items()
        try:
            with zipfile.ZipFile(io.BytesIO(wheel.read())) as archive:
                _check_size(path, archive.getinfo(path).file_size)
                return archive.read(path)
        except (KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise FetchFailed(f"{name} has no readable {path}.", "Give the path inside the wheel.") from error


def _read_from_source_release(pin: str, path: str) -> bytes:
    file = files_of(pin).get(path)
    if file is None:
        raise FetchFailed(f"{pin.split()[0]} has no {path}.", "Give the path below the release's own folder.")
    _check_size(path, file.size)
    return file.read()


def _mirror(address: str, versions: Sequence[str]) -> Path:
    """Return a bare copy of a remote repository. It is updated unless it has every version, pinned."""
    folder = user_cache() / "pairs" / "git" / digest_of(address.encode())[-32:]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        git(folder, "init", "--quiet", "--bare")
        missing = [version for version in versions if not _has_pinned_commit(folder, version)]
        if missing and not _fetched_alone(folder, address, missing):
            git(folder, "fetch", "--quiet", _ALL_HISTORY, "--", address, *_MIRRORED_REFS)
            git(folder, "symbolic-ref", "HEAD", "refs/heads/upstream-head")
    return folder


def _fetched_alone(folder: Path, address: str, versions: Sequence[str]) -> bool:
    """Try to fetch pinned commits without their history. Not every server allows that."""
    if not all(is_full_hash(version) for version in versions):
        return False
    refs = [f"{commit}:refs/pinned/{commit}" for commit in versions]
    try:
        git(folder, "fetch", "--quiet", "--no-tags", "--depth=1", "--", address, *refs)
    except GitFailed:
        return False
    return True


def _has_pinned_commit(repo: Path, version: str) -> bool:
    if not is_full_hash(version):
        return False
    try:
        _full_hash(repo, version)
    except GitFailed:
        return False
    return True


def _full_hash(repo: Path, version: str) -> str:
    try:
        output = git(repo, "rev-parse", "--verify", "--end-of-options", f"{version}^{{commit}}")
    except GitFailed as error:
        raise GitFailed(f"cannot find the commit {version} ({error.problem}).") from error
    return output.decode().strip()


def _read_from_commit(repo: Path, commit: str, path: str) -> bytes:
    blob = f"{commit}:{path}"
    size = int(git(repo, "cat-file", "-s", blob))
    _check_size(path, size)
    return git(repo, "cat-file", "blob", blob)


def _check_size(path: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise FetchFailed(f"{path} is larger than {MAX_SOURCE_BYTES // 2**20} MiB.", "Choose another file.")
