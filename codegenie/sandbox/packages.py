"""Pinned packages that are not wheels: Python's source releases, crates and npm's tarballs.

The host only downloads them, and none of their code runs here. Each comes through its ecosystem's own client,
so the operator's mirrors and credentials apply, and a bench cannot choose a server.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError
from codegenie.core.files import replacing
from codegenie.core.log import warn
from codegenie.core.pins import PACKAGE_PIN
from codegenie.core.tree import Entry
from codegenie.sandbox.assets import user_cache

if TYPE_CHECKING:
    from unearth import Package, PackageFinder

# How a Cargo.lock says that a crate is from the default registry. It is a name, which nothing here contacts.
DEFAULT_CRATE_SOURCE = "registry+https://github.com/rust-lang/crates.io-index"
_TIMEOUT_S = 1800
_SUFFIXES = {"sdist": ".tar.gz", "crate": ".crate", "npm": ".tgz"}


class DownloadFailed(CodegenieError):
    """A package could not be downloaded."""


@dataclass(frozen=True)
class PackagePin:
    """One file of a registry."""

    kind: str
    name: str
    version: str
    algorithm: str
    hash: str

    @classmethod
    def parse(cls, text: str) -> "PackagePin":
        """Read a pin that has been validated."""
        match = PACKAGE_PIN.fullmatch(text)
        assert match is not None
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}=={self.version} --hash={self.algorithm}:{self.hash}"

    @property
    def file_name(self) -> str:
        """The name that the file has in $WHEELHOUSE."""
        return f"{self.name.replace('/', '+')}-{self.version}{_SUFFIXES[self.kind]}"

    @property
    def kept_at(self) -> Path:
        """Where the file is in the user's cache."""
        return user_cache() / "packages" / self.hash

    def fits(self, path: Path) -> bool:
        """Say whether a file is the pinned one."""
        if not path.is_file():
            return False
        with open(path, "rb") as file:
            return hashlib.file_digest(file, self.algorithm).hexdigest() == self.hash


def fetch_packages(texts: Collection[str]) -> dict[str, tuple[str, Entry]]:
    """Return the name and the content of each pin's file."""
    pins = {text: PackagePin.parse(text) for text in texts}
    for kind, download in _DOWNLOADERS.items():
        missing = [pin for pin in pins.values() if pin.kind == kind and not pin.fits(pin.kept_at)]
        if missing:
            what = f"{len(missing)} pinned packages"
            if len(missing) == 1:
                what = missing[0].file_name
            warn("packages.download", f"Downloading {what} (kept for later runs)")
            _keep(missing, download)
    return {text: (pin.file_name, Entry.at(pin.kept_at)) for text, pin in pins.items()}


def source_releases(name: str, until: datetime | None = None) -> list["Package"]:
    """Return the source releases that the package index has of a project, newest first."""
    with _asking_the_index(f"list {name}"):
        found = list(_finder().find_all_packages(name, allow_yanked=until is None))
    releases = [package for package in found if package.link.filename.endswith(_SUFFIXES["sdist"])]
    if until is None:
        return releases
    return [package for package in releases if (package.link.upload_time or until) <= until]


def index_url() -> str | None:
    """Return the package index that the operator gave pip, or None for the usual one."""
    if os.environ.get("PIP_INDEX_URL"):
        return os.environ["PIP_INDEX_URL"]
    return _configured_index()


@cache
def _configured_index() -> str | None:
    command = [sys.executable, "-P", "-m", "pip", "config", "get", "global.index-url"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def run_client(command: Sequence[str], folder: Path) -> None:
    """Run cargo or npm in a folder of our own, which holds no settings and no code of anyone's."""
    program = command[0]
    if not shutil.which(program):
        raise DownloadFailed(
            f"These packages are downloaded with {program}, which is not on the PATH.", "Install it."
        )
    remedy = f"Check that {program} reaches your registry."
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_S
        )
    except subprocess.TimeoutExpired as cause:
        raise DownloadFailed(f"{program} was still busy after {_TIMEOUT_S} s.", remedy) from cause
    if done.returncode:
        raise DownloadFailed(f"{program} failed:\n{done.stderr.strip()[-1500:]}", remedy)


@contextmanager
def _asking_the_index(what: str) -> Iterator[None]:
    """Only the kind of an error is told, since its text may quote an address with credentials."""
    try:
        yield
    except Exception as cause:  # unearth's releases use different HTTP clients, each with its own errors.
        problem = f"The package index did not {what}: {type(cause).__name__}."
        raise DownloadFailed(problem, "Check pip's settings, and try again.") from cause


def _finder() -> "PackageFinder":
    from unearth import PackageFinder  # Most runs need no source release.

    urls = [url for url in [index_url()] if url]
    return PackageFinder(index_urls=urls, no_binary=[":all:"], ignore_compatibility=True)


_Downloader = Callable[[Sequence[PackagePin], Path], list[Path]]


def _keep(pins: Sequence[PackagePin], download: _Downloader) -> None:
    with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
        files = download(pins, Path(scratch))
        for pin in pins:
            fitting = [path for path in files if pin.version in path.name and pin.fits(path)]
            if not fitting:
                problem = f"The registry has no {pin.name} {pin.version} with the pinned hash."
                raise DownloadFailed(problem, "Check the pin, and which registry you use.")
            pin.kept_at.parent.mkdir(parents=True, exist_ok=True)
            with replacing(pin.kept_at, 0o666) as kept, open(fitting[0], "rb") as downloaded:
                shutil.copyfileobj(downloaded, kept)


def _download_sdists(pins: Sequence[PackagePin], folder: Path) -> list[Path]:
    """pip would run a source release's code to download it."""
    for pin in pins:
        for package in source_releases(pin.name):
            if (package.link.hashes or {}).get(pin.algorithm) == pin.hash:
                with _asking_the_index(f"send {pin.file_name}"):
                    response = _finder().session.get(package.link.url_without_fragment)
                    response.raise_for_status()
                (folder / pin.file_name).write_bytes(response.content)
    return list(folder.iterdir())


def _download_crates(pins: Sequence[PackagePin], folder: Path) -> list[Path]:
    """Have cargo fetch a project that needs these crates. Its lock file lets it take yanked ones."""
    manifest = [
        '[package]\nname = "fetch"\nversion = "0.0.0"\n[lib]\npath = "lib.rs"\n[workspace]\n[dependencies]'
    ]
    lock = ["version = 3"]
    for number, pin in enumerate(pins):
        wanted = f'package = "{pin.name}", version = "={pin.version}", default-features = false'
        manifest.append(f"crate{number} = {{ {wanted} }}")
        lock.append(f'[[package]]\nname = "{pin.name}"\nversion = "{pin.version}"')
        lock.append(f'source = "{DEFAULT_CRATE_SOURCE}"\nchecksum = "{pin.hash}"')
    (folder / "Cargo.toml").write_text("\n".join(manifest))
    (folder / "Cargo.lock").write_text("\n".join(lock))
    (folder / "lib.rs").touch()
    run_client(["cargo", "fetch"], folder)
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return [path for pin in pins for path in cargo_home.glob(f"registry/cache/*/{pin.file_name}")]


def _download_tarballs(pins: Sequence[PackagePin], folder: Path) -> list[Path]:
    (folder / "package.json").write_text(json.dumps({"private": True}))
    releases = [f"{pin.name}@{pin.version}" for pin in pins]
    run_client(["npm", "pack", "--ignore-scripts", "--no-update-notifier", *releases], folder)
    return list(folder.glob("*.tgz"))


_DOWNLOADERS: dict[str, _Downloader] = {
    "sdist": _download_sdists,
    "crate": _download_crates,
    "npm": _download_tarballs,
}
