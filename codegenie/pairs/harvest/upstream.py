"""Fetch a recipe's file from two commits or two wheels. Downloads stay in the user's cache."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from codegenie.benches.git import GitFailed, git
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import digest_of
from codegenie.pairs.models import SIDES, Recipe
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.syntax import MAX_SOURCE_BYTES
from codegenie.sandbox.assets import user_cache
from codegenie.sandbox.wheels import Wheels

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REMOTE = re.compile(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:")


class FetchFailed(CodegenieError):
    """The upstream code could not be had."""


def is_remote(repo: str) -> bool:
    """Whether a recipe's `repo` is an address rather than a folder."""
    return _REMOTE.match(repo) is not None


class Upstream:
    """The sources of recipes. Nothing that is fetched is run or unpacked."""

    def __init__(self) -> None:
        self._wheels = Wheels()

    def prefetch(self, recipes: Iterable[Recipe]) -> None:
        """Download many wheels with few runs of pip. `fetch` later finds out which ones failed."""
        pins = [pin for recipe in recipes if not recipe.repo for pin in (recipe.vulnerable, recipe.fixed)]
        with suppress(CodegenieError):
            self._wheels.fetch(pins, None)

    def fetch(self, recipe: Recipe, base: Path) -> tuple[Recipe, dict[SideName, bytes]]:
        """The recipe with its commits pinned, and its file on each side. A local repo is below `base`."""
        paths = dict(zip(SIDES, (recipe.path, recipe.fixed_path or recipe.path), strict=True))
        versions = dict(zip(SIDES, (recipe.vulnerable, recipe.fixed), strict=True))
        if recipe.repo is None:
            return recipe, {side: self._from_wheel(versions[side], paths[side]) for side in SIDES}
        try:
            repo = _mirror(recipe.repo, versions.values()) if is_remote(recipe.repo) else base / recipe.repo
            commits = {str(side): _commit(repo, versions[side]) for side in SIDES}
            sources = {side: _from_commit(repo, commits[side], paths[side]) for side in SIDES}
        except GitFailed as error:
            raise FetchFailed(f"{recipe.repo}: {error.problem}", "Check repo, commits and path.") from error
        return recipe.model_copy(update=commits), sources

    def _from_wheel(self, pin: str, path: str) -> bytes:
        try:
            [(name, wheel)] = self._wheels.fetch([pin], None).items()
        except CodegenieError as error:
            raise FetchFailed(error.problem, error.remedy) from error
        try:
            with zipfile.ZipFile(io.BytesIO(wheel.read())) as archive:
                _check_size(path, archive.getinfo(path).file_size)
                return archive.read(path)
        except (KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise FetchFailed(f"{name} has no readable {path}.", "Give the path inside the wheel.") from error


def _mirror(address: str, versions: Iterable[str]) -> Path:
    """A bare copy of a remote repository, brought up to date unless it has the pinned commits."""
    folder = user_cache() / "pairs" / "git" / digest_of(address.encode())[-32:]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        git(folder, "init", "--quiet", "--bare")
        if not all(COMMIT.fullmatch(version) and _has(folder, version) for version in versions):
            refs = [
                "+refs/heads/*:refs/heads/*",
                "+refs/tags/*:refs/tags/*",
                "+HEAD:refs/heads/upstream-head",
            ]
            git(folder, "fetch", "--quiet", "--", address, *refs)
            git(folder, "symbolic-ref", "HEAD", "refs/heads/upstream-head")
    return folder


def _has(repo: Path, commit: str) -> bool:
    with suppress(GitFailed):
        return bool(_commit(repo, commit))
    return False


def _commit(repo: Path, version: str) -> str:
    try:
        return (
            git(repo, "rev-parse", "--verify", "--end-of-options", f"{version}^{{commit}}").decode().strip()
        )
    except GitFailed as error:
        raise GitFailed(f"cannot find the commit {version} ({error.problem}).") from error


def _from_commit(repo: Path, commit: str, path: str) -> bytes:
    _check_size(path, int(git(repo, "cat-file", "-s", f"{commit}:{path}")))
    return git(repo, "cat-file", "blob", f"{commit}:{path}")


def _check_size(path: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise FetchFailed(f"{path} is larger than {MAX_SOURCE_BYTES // 2**20} MiB.", "Choose another file.")
