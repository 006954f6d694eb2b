"""What a result depends on. A source is one such thing, and is known by its digest.

Cache keys, staleness, comparisons and the pooling of executions are all built on these values.
A record holds them as flat dictionaries: `as_record` and `from_record` are the only conversions.
A field is None where a result did not depend on that source.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Self

from codegenie.core.digests import value_digest

_SUT_FILE = "sut/"
_RUBRIC_FILE = "rubric/"
_AGENT_VERSION = "agent_version"
NO_ENVIRONMENT = value_digest({})  # what a regrade records of a case that has lost all its environment's keys


class Unreadable(str):
    """Stands in for a digest that could not be computed today. Its text says why."""


class Unreachable(Unreadable):
    """Stands in for an image's digest when no engine answers. Nothing is known to be wrong with the files."""


def version_digest(version: int) -> str:
    """The source that stands for one of the numbers in `core.versions`."""
    return value_digest(version)


@dataclass(frozen=True)
class NamedSources:
    """A fixed set of sources. Each field's name is its key in a record, so none may be renamed."""

    def as_record(self) -> dict[str, str]:
        """The sources that are present, by their keys in a record."""
        digests = {source.name: getattr(self, source.name) for source in fields(self)}
        return {key: digest for key, digest in digests.items() if digest is not None}

    @classmethod
    def from_record(cls, recorded: Mapping[str, str]) -> Self:
        """Pick this set's sources out of a record's."""
        return cls(**{source.name: recorded.get(source.name) for source in fields(cls)})


@dataclass(frozen=True)
class TaskSources(NamedSources):
    """What decides the SUT's answer to one case, besides the SUT. A change here needs a rerun."""

    input: str | None
    instruction: str | None
    wheels: str | None
    limits: str | None
    solver: str | None  # `versions.SOLVING`; None in records that are older than that number
    sut_image: str | None = None  # for a SUT that runs
    prepared_answer: str | None = None  # for noop, the oracle and submitted patches
    environment: str | None = None  # for a case that sets any of the `EnvironmentKeys`
    environment_image: str | None = None  # for a case whose workspace comes from its image or its setup

    def with_known_solver(self) -> Self:
        """The same task, where a record that names no solver counts as solved by the first version."""
        if self.solver is None:
            return replace(self, solver=version_digest(1))
        return self


@dataclass(frozen=True)
class GradingSources(NamedSources):
    """What decides the grade of one case's answer, besides the rubric. A change here needs a regrade."""

    checks: str | None
    expected: str | None
    labels: str | None
    checks_image: str | None
    # The grading sees these parts of the task too. They are set if a regrade saw others than the SUT.
    regraded_instruction: str | None = None
    regraded_wheels: str | None = None
    regraded_environment: str | None = None


@dataclass(frozen=True)
class CaseSources:
    """All that one case contributes to a result."""

    task: TaskSources
    grading: GradingSources
    unknown: Mapping[str, str] = field(default_factory=dict)  # keys of a record that this release lacks

    def as_record(self) -> dict[str, str]:
        """The `sources` of a case in a record."""
        return {**self.task.as_record(), **self.grading.as_record(), **self.unknown}

    @classmethod
    def from_record(cls, recorded: Mapping[str, str]) -> Self:
        """Read the `sources` of a case in a record."""
        known = cls(TaskSources.from_record(recorded), GradingSources.from_record(recorded))
        return replace(known, unknown=_left_over(recorded, known.as_record()))

    def all_unreadable(self, why: Unreadable) -> Self:
        """The same sources, with `why` in place of each digest."""
        return self.from_record(dict.fromkeys(self.as_record(), why))


@dataclass(frozen=True)
class SutSources:
    """The SUT's files, by path. Every SUT has a sut.toml here, which stands for its settings."""

    files: Mapping[str, str]
    agent_version: str | None = None  # for a ready agent

    @property
    def digest(self) -> str:
        """A record's `sut_digest`. Executions are pooled by it, so its formula must never change."""
        return value_digest(self.as_record())

    def as_record(self) -> dict[str, str]:
        """The SUT's share of a record's `sources`."""
        recorded = _with_prefix(_SUT_FILE, self.files)
        if self.agent_version is not None:
            recorded[_AGENT_VERSION] = self.agent_version
        return recorded

    @classmethod
    def from_record(cls, recorded: Mapping[str, str]) -> Self:
        """Pick the SUT's sources out of a record's."""
        return cls(_under_prefix(_SUT_FILE, recorded), recorded.get(_AGENT_VERSION))


@dataclass(frozen=True)
class RubricSettings(NamedSources):
    """What grades every case, besides the bench's files. The built-in rule has only `grader`."""

    grader: str | None  # `versions.GRADING`
    taxonomy: str | None = None
    rubric_gateway: str | None = None
    rubric_image: str | None = None


@dataclass(frozen=True)
class RubricSources:
    """What grades every case of a run. A change here needs a regrade."""

    files: Mapping[str, str]
    settings: RubricSettings

    @property
    def digest(self) -> str:
        """A record's `rubric_digest`."""
        return value_digest(self.as_record())

    def as_record(self) -> dict[str, str]:
        """The rubric's share of a record's `sources`."""
        return _with_prefix(_RUBRIC_FILE, self.files) | self.settings.as_record()

    @classmethod
    def from_record(cls, recorded: Mapping[str, str]) -> Self:
        """Pick the rubric's sources out of a record's."""
        return cls(_under_prefix(_RUBRIC_FILE, recorded), RubricSettings.from_record(recorded))


@dataclass(frozen=True)
class RunSources:
    """What every case of a run depends on."""

    sut: SutSources
    rubric: RubricSources
    unknown: Mapping[str, str] = field(default_factory=dict)  # keys of a record that this release lacks

    def as_record(self) -> dict[str, str]:
        """The `sources` of a record."""
        return {**self.sut.as_record(), **self.rubric.as_record(), **self.unknown}

    @classmethod
    def from_record(cls, recorded: Mapping[str, str]) -> Self:
        """Read the `sources` of a record."""
        known = cls(SutSources.from_record(recorded), RubricSources.from_record(recorded))
        return replace(known, unknown=_left_over(recorded, known.as_record()))


@dataclass(frozen=True)
class TodaysSources:
    """A record's sources as they are today. Any digest here may be an `Unreadable`."""

    run: RunSources
    cases: Mapping[str, CaseSources]  # by id, for the record's cases that the bench still has
    case_ids: frozenset[str]  # of every case that the bench has
    groups: Mapping[str, str] = field(default_factory=dict)  # by id, for the cases that have one
    originals: Mapping[str, str] = field(default_factory=dict)  # for each copy's id, that of its original
    shipped: frozenset[str] = frozenset()  # the ids of the held-out cases that ship with codegenie

    def of_group(self, group: str) -> Self:
        """The same sources, as if the bench had only the cases of one group."""
        case_ids = frozenset(case_id for case_id, name in self.groups.items() if name == group)
        cases = {case_id: sources for case_id, sources in self.cases.items() if case_id in case_ids}
        return replace(self, cases=cases, case_ids=case_ids)


def task_digest(sut: SutSources, task: TaskSources) -> str:
    """The digest of a SUT and what it is given. Cassettes are labelled with it, so it must never change.

    It leaves out the image, which differs between machines that share cassettes.
    """
    given = [task.input, task.instruction, task.wheels]
    if task.environment is not None:
        given.append(task.environment)
    return value_digest([sut.as_record(), given])


def _with_prefix(prefix: str, files: Mapping[str, str]) -> dict[str, str]:
    return {prefix + path: digest for path, digest in files.items()}


def _under_prefix(prefix: str, recorded: Mapping[str, str]) -> dict[str, str]:
    return {key.removeprefix(prefix): digest for key, digest in recorded.items() if key.startswith(prefix)}


def _left_over(recorded: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    return {key: digest for key, digest in recorded.items() if key not in known}
