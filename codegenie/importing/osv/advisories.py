"""Reading advisories in the OSV format, as JSON or as YAML."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version
from pydantic import BaseModel, ConfigDict, Field

from codegenie.benches.validation import read_yaml, validate
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text
from codegenie.importing.source import Skip

MAX_FILES = 50_000
_SUFFIXES = (".json", ".yaml", ".yml")
_REMEDY = "Give an advisory in the OSV format, as JSON or YAML, or a folder of them."


class _Part(BaseModel):
    """The format has many more keys, and each database adds its own."""

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)


class _Event(_Part):
    introduced: str | None = None
    fixed: str | None = None


class _Range(_Part):
    type: str
    events: tuple[_Event, ...] = ()


class _Package(_Part):
    ecosystem: str = ""
    name: str = ""


class _Affected(_Part):
    package: _Package = Field(default_factory=_Package)
    ranges: tuple[_Range, ...] = ()


class _DatabaseSpecific(_Part):
    cwe_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Span:
    """The releases from `introduced` on are affected, until `fixed`."""

    introduced: Version
    fixed: Version


class Advisory(_Part):
    """What an import needs of one record."""

    id: str = Field(min_length=1, max_length=128)
    aliases: tuple[str, ...] = ()
    summary: str = ""
    details: str = ""
    withdrawn: str | None = None
    affected: tuple[_Affected, ...] = ()
    database_specific: _DatabaseSpecific = Field(default_factory=_DatabaseSpecific)

    @property
    def ids(self) -> tuple[str, ...]:
        """Its own id, and those that other databases give to the same flaw."""
        return (self.id, *self.aliases)

    @property
    def text(self) -> str:
        """What it says of the flaw."""
        return f"{self.summary.strip()}\n\n{self.details.strip()}".strip()

    @property
    def package(self) -> str | None:
        """The first package of PyPI that it names."""
        return next((each.package.name for each in self._on_pypi), None)

    def spans(self) -> list[Span]:
        """Return the affected spans of that package that end in a fix, the newest first."""
        ranges = [
            each for entry in self._on_pypi if entry.package.name == self.package for each in entry.ranges
        ]
        spans = [span for each in ranges if each.type.upper() != "GIT" for span in _spans_in(each)]
        return sorted(spans, key=lambda span: span.fixed, reverse=True)

    @property
    def _on_pypi(self) -> list[_Affected]:
        return [each for each in self.affected if each.package.ecosystem.lower() == "pypi"]


def _spans_in(versions: _Range) -> Iterator[Span]:
    """Events may stand in any order, so a fix ends the span that the nearest version below it began."""
    starts = _versions_among([event.introduced for event in versions.events])
    for fixed in _versions_among([event.fixed for event in versions.events]):
        earlier = [start for start in starts if start < fixed]
        yield Span(max(earlier, default=Version("0")), fixed)


def _versions_among(texts: list[str | None]) -> list[Version]:
    versions = []
    for text in filter(None, texts):
        with suppress(InvalidVersion):
            versions.append(Version(text))
    return versions


def advisory_files(path: Path) -> list[Path]:
    """Return the file, or the files at any depth of the folder. Hidden ones are passed over."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise CodegenieError(f"{path} does not exist.", _REMEDY)
    files = []
    for file in path.rglob("*"):
        is_hidden = any(name.startswith(".") for name in file.relative_to(path).parts)
        if file.suffix.lower() in _SUFFIXES and file.is_file() and not is_hidden:
            files.append(file)
        if len(files) > MAX_FILES:
            raise CodegenieError(f"{path} holds more than {MAX_FILES:,} advisories.", "Give a folder in it.")
    if not files:
        raise CodegenieError(f"{path} holds no .json or .yaml file.", _REMEDY)
    return sorted(files)


def read_advisory(file: Path) -> Advisory:
    """Read one record."""
    if file.suffix.lower() in (".yaml", ".yml"):
        fields = _without_nulls(read_yaml(file, CodegenieError), nulls=("", "null", "~"))
    else:
        try:
            fields = _without_nulls(json.loads(read_text(file, CodegenieError)), nulls=(None,))
        except (ValueError, RecursionError) as cause:
            raise CodegenieError(f"{file} is not valid JSON: {cause}.", _REMEDY) from cause
    try:
        return validate(Advisory, fields, file, Skip)
    except Skip as cause:
        raise CodegenieError(cause.problem, _REMEDY) from cause


def _without_nulls(value: object, nulls: tuple[str | None, ...]) -> object:
    """A key that is null counts as absent. Our reader of YAML gives every scalar as its text."""
    if isinstance(value, dict):
        return {key: _without_nulls(item, nulls) for key, item in value.items() if item not in nulls}
    if isinstance(value, list):
        return [_without_nulls(item, nulls) for item in value]
    return value
