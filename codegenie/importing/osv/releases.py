"""The source releases of a package: which there are, and which two an advisory means."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_string

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from codegenie.benches.fairness.edits import text_of
from codegenie.core.pins import PACKAGE_PIN
from codegenie.core.tree import Tree
from codegenie.importing.osv.advisories import Span
from codegenie.importing.source import Skip
from codegenie.sandbox.packages import source_releases
from codegenie.sandbox.releases import files_of

_PACKAGE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,200}")
_LONGEST_LICENCE_NAME = 60  # A longer field holds the licence's text.


@dataclass(frozen=True)
class Release:
    """One source release of the package index."""

    version: Version
    pin: str
    published: datetime

    @property
    def files(self) -> Tree:
        """Its files, which are downloaded the first time."""
        return files_of(self.pin)

    @property
    def licence(self) -> str:
        """What its metadata says of its licence."""
        fields = message_from_string(text_of(self.files.get("PKG-INFO")))
        for name in ("License-Expression", "License"):
            stated = " ".join(str(fields.get(name, "")).split())
            if stated not in ("", "UNKNOWN") and len(stated) <= _LONGEST_LICENCE_NAME:
                return stated
        classifiers = [str(each) for each in fields.get_all("Classifier", [])]
        names = [each.rpartition("::")[2].strip() for each in classifiers if each.startswith("License ::")]
        return ", ".join(names) or "not stated in its metadata"


@dataclass(frozen=True)
class Package:
    """A package, and those of its releases that have a .tar.gz with a known hash."""

    name: str
    releases: Mapping[Version, Release]

    @classmethod
    def on_the_index(cls, given_name: str) -> "Package":
        """Ask the operator's package index."""
        if not _PACKAGE_NAME.fullmatch(given_name):
            raise Skip(f"{given_name[:100]!r} is not the name of a package")
        name = canonicalize_name(given_name)
        releases = {}
        for found in source_releases(name):
            pin = f"sdist:{name}=={found.version} --hash=sha256:{(found.link.hashes or {}).get('sha256')}"
            if PACKAGE_PIN.fullmatch(pin):
                with suppress(InvalidVersion):
                    version = Version(str(found.version))
                    releases[version] = Release(version, pin, found.link.upload_time or datetime.now(UTC))
        return cls(name, releases)

    def release(self, version: Version) -> Release:
        """Return one release, or raise."""
        if version not in self.releases:
            raise Skip(f"the package index has no source release of {self.name} {version}")
        return self.releases[version]

    def around_the_fix(self, spans: Sequence[Span]) -> tuple[Release, Release]:
        """Return a fixed release, and the last affected one before it.

        Where several lines of releases were fixed, the newest patch release wins, as it holds little else.
        """
        if not spans:
            raise Skip("it names no fixed release")
        pairs = []
        for span in spans:
            affected = [version for version in self.releases if span.introduced <= version < span.fixed]
            final = [version for version in affected if not version.is_prerelease]
            if affected and span.fixed in self.releases:
                pairs.append((self.releases[max(final or affected)], self.releases[span.fixed]))
        if not pairs:
            raise Skip(
                f"the package index lacks a source release of {self.name} before or at {spans[0].fixed}"
            )
        return min(pairs, key=lambda pair: pair[0].version.release[:2] != pair[1].version.release[:2])
