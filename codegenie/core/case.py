"""What a case.toml holds."""

import itertools
import posixpath
from collections import Counter
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from codegenie.core.environment import DEFAULT_WORKDIR, SearchFolder, Variables, Workdir, overlap
from codegenie.core.model import AnyCase, Digest, Model
from codegenie.core.pins import normal_pin, normal_source_pin


def _runnable_command(value: object) -> object:
    words = value
    if isinstance(value, str):
        words = [value]
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise ValueError("a command is a string, or a list of strings")
    if not words or not words[0].strip() or any("\0" in word for word in words):
        raise ValueError("a command cannot be empty or hold a NUL character")
    return value


def _calendar_day(value: object) -> object:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError("write the date as YYYY-MM-DD") from None
    if isinstance(value, datetime):
        return value.date()
    if not isinstance(value, date):
        raise ValueError("write the date as YYYY-MM-DD")
    return value


def _relative_path(path: str) -> str:
    if not path or path.startswith("/") or ".." in path.split("/") or "\\" in path:
        raise ValueError("write a relative path with forward slashes and no '..'")
    return path.removeprefix("./")


def _in_a_folder_of_its_own(path: str) -> str:
    normal = posixpath.normpath(path)
    if "/" not in normal or normal.startswith(("expected/", "input/")):
        raise ValueError("put it in a folder of its own, such as image/, which is the context of its build")
    return normal


def _normal_path(path: str) -> str:
    return posixpath.normpath(path)


Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=128)]
WheelPin = Annotated[str, AfterValidator(normal_pin)]
SourcePin = Annotated[str, AfterValidator(normal_source_pin)]
Command = Annotated[str | tuple[str, ...], BeforeValidator(_runnable_command)]
Day = Annotated[date, BeforeValidator(_calendar_day)]
RelativePath = Annotated[str, AfterValidator(_relative_path)]
CaseDockerfile = Annotated[RelativePath, AfterValidator(_in_a_folder_of_its_own)]
Disposition = Annotated[Literal["positive", "negative", "ambiguous"], AnyCase]
Difficulty = Annotated[Literal["easy", "medium", "hard"], AnyCase]
CurationClass = Annotated[Literal["rag-corpus-derived", "held-out"], AnyCase]
Port = Annotated[int, Field(ge=1024, le=65_535)]
Runner = Annotated[Literal["pytest", "junit", "unittest", "cargo", "go", "tap"], AnyCase]


class Limits(Model):
    """What a container may use. `timeout_s` is the SUT's; each check has its own."""

    memory_mb: int = Field(default=2048, ge=32, le=2**24)
    cpus: float = Field(default=1.0, ge=0.01)
    pids: int = Field(default=512, ge=8, le=2**22)
    disk_mb: int = Field(default=1024, ge=1, le=2**24)
    timeout_s: float | None = Field(default=None, gt=0)


class _Check(Model):
    name: str = Field(min_length=1, max_length=100)
    required: bool = False


class _CheckWithCommand(_Check):
    command: Command
    timeout_s: float = Field(default=120.0, gt=0, le=86_400)
    protect: tuple[RelativePath, ...] = ()
    harden: bool = True
    runner: Runner | None = None
    env: Variables = Field(default_factory=dict)
    sealed: bool = False
    ports: tuple[Port, ...] | Literal["any"] = ()
    from_subject: tuple[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], ...] = ()

    @property
    def runs_apart(self) -> bool:
        """Whether the check runs only in the two containers of the sealed checks."""
        return self.sealed

    @model_validator(mode="after")
    def _sealed_keys_need_the_seal(self) -> Self:
        if (self.ports or self.from_subject) and not self.sealed:
            raise ValueError("ports and from_subject are for a check with sealed = true")
        return self


class CommandCheck(_CheckWithCommand):
    """A check that passes when its command exits 0."""

    kind: Literal["command"]
    prepares_subject: bool = False
    rubric_reads: bool = False

    @property
    def runs_apart(self) -> bool:
        return self.sealed or self.prepares_subject

    @model_validator(mode="after")
    def _runs_on_one_side(self) -> Self:
        if self.sealed and self.prepares_subject:
            raise ValueError("a check is either sealed or prepares the subject")
        if self.rubric_reads and self.runs_apart:
            raise ValueError("a check with rubric_reads can neither be sealed nor prepare the subject")
        return self


class TestsCheck(_CheckWithCommand):
    """A check that passes on positive evidence from the results of its tests."""

    __test__ = False  # not a pytest class, despite its name

    kind: Literal["tests"]
    expect: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    ignore: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    only_expected: bool = False

    @model_validator(mode="after")
    def _ignoring_is_bounded(self) -> Self:
        # A runner that stops at an ignored failure must not pass on the few tests before it.
        if self.ignore and not self.expect:
            raise ValueError("a check with ignore also needs expect, the tests that must pass")
        if self.only_expected and not self.expect:
            raise ValueError("a check with only_expected also needs expect, the tests that must pass")
        both = sorted(set(self.expect) & set(self.ignore))
        if both:
            raise ValueError(f"{both[0]!r} is in both expect and ignore")
        return self


class DiffCheck(_Check):
    """A check that the host judges from the two trees alone."""

    kind: Literal["diff"]
    contains: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    unchanged_paths: tuple[RelativePath, ...] = ()

    @model_validator(mode="after")
    def _needles_can_match(self) -> Self:
        needles = self.contains + self.excludes
        if any(not needle or "\n" in needle for needle in needles):
            raise ValueError("a needle in contains or excludes cannot be empty or span lines")
        both = sorted(set(self.contains) & set(self.excludes))
        if both:
            raise ValueError(f"{both[0]!r} is in both contains and excludes")
        if not needles and not self.unchanged_paths:
            raise ValueError("a diff check needs contains, excludes or unchanged_paths")
        return self


def _kind_in_any_case(check: object) -> object:
    if isinstance(check, dict) and isinstance(check.get("kind"), str):
        return {**check, "kind": check["kind"].strip().lower()}
    return check


RunCheck = CommandCheck | TestsCheck  # a check that runs a command
Check = Annotated[
    CommandCheck | TestsCheck | DiffCheck, Field(discriminator="kind"), BeforeValidator(_kind_in_any_case)
]


class EnvironmentKeys(Model):
    """The keys that say where a SUT and the checks work. Those of case.toml override those of bench.toml."""

    workdir: Workdir = DEFAULT_WORKDIR
    input_from_image: bool | Literal["if-any"] = False
    input_from: SourcePin | None = None
    install: Command | None = None
    setup: Command | None = None
    env: Variables = Field(default_factory=dict)
    git: bool = False
    keep: tuple[Annotated[RelativePath, AfterValidator(_normal_path)], ...] = ()
    path: tuple[SearchFolder, ...] = ()
    folders: tuple[Workdir, ...] = Field(default=(), max_length=20)
    hidden_dir: Workdir | None = None

    @property
    def has_env_dir(self) -> bool:
        """Whether a command of the bench's makes $ENV_DIR."""
        return bool(self.install or self.setup)

    @property
    def starts_from_image(self) -> bool:
        """Whether the files that the SUT starts from depend on the image."""
        return bool(self.has_env_dir or self.input_from_image)

    @property
    def starts_from_more_than_input(self) -> bool:
        """Whether the files that the SUT starts from are known only once the case has been set up."""
        return self.starts_from_image or self.input_from is not None

    @property
    def extra_folders(self) -> tuple[str, ...]:
        """The writable folders that the case asks for beside its workspace."""
        if self.hidden_dir is None:
            return self.folders
        return (*self.folders, self.hidden_dir)

    @model_validator(mode="after")
    def _folders_lie_apart(self) -> Self:
        for one, other in itertools.combinations([self.workdir, *self.extra_folders], 2):
            if overlap(one, other):
                raise ValueError(f"the folders {one} and {other} overlap, so one would hide the other")
        return self


class SharedKeys(EnvironmentKeys):
    """The keys of bench.toml that hold for each case that does not set them itself."""

    group: str | None = Field(default=None, min_length=1, max_length=200)
    judge_mergeable: bool | None = None  # None: only if the case was made from a commit
    scope: tuple[RelativePath, ...] = ()


class WheelKeys(Model):
    """The keys by which case.toml, bench.toml and sut.toml pin wheels."""

    wheels: tuple[WheelPin, ...] = ()
    # Loading adds this file's pins to `wheels`, and they stand for it in digests and in what a rubric gets.
    requirements: RelativePath | None = Field(default=None, exclude=True)

    @field_validator("wheels", mode="before")
    @classmethod
    def _is_a_list(cls, wheels: object) -> object:
        if isinstance(wheels, str):
            raise ValueError('write a list of pins, or name a file of them with requirements = "FILE"')
        return wheels


class BenchCase(WheelKeys, SharedKeys):
    """One task for a SUT: the fields of case.toml, and where its two folders are."""

    case_id: Name
    task_class: Name
    instruction: str = Field(min_length=1)
    disposition: Disposition
    difficulty: Difficulty
    source: Annotated[Literal["curated", "outcome-ledger-derived", "regression-converted"], AnyCase]
    curation_class: CurationClass
    added_at: Day
    last_validated_at: Day
    input_path: Path
    expected_path: Path
    case_digest: Annotated[Digest, AnyCase] | None = None
    commit_sha: str | None = None
    committed_at: Day | None = None
    packed: Annotated[Digest, AnyCase] | None = None
    cassette_path: RelativePath | None = None
    cassette_canary_pin: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$"), AnyCase] | None = None
    image: str | None = Field(default=None, min_length=1)
    dockerfile: CaseDockerfile | None = None
    executables: tuple[RelativePath, ...] | None = None  # of that Dockerfile's context
    checks_dockerfile: CaseDockerfile | None = None
    solution_removes: tuple[RelativePath, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    checks: tuple[Check, ...] = ()
    metadata: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.image and self.dockerfile:
            raise ValueError("give image or dockerfile, not both")
        if self.input_from and self.input_from_image:
            raise ValueError("give input_from or input_from_image, not both")
        if self.executables is not None and not self.dockerfile:
            raise ValueError("executables is for a case with a dockerfile")
        if self.hidden_dir and any(isinstance(check, RunCheck) and check.sealed for check in self.checks):
            raise ValueError("a case with hidden_dir cannot have a sealed check")
        return self

    @field_validator("checks")
    @classmethod
    def _names_are_unique(cls, checks: tuple[Check, ...]) -> tuple[Check, ...]:
        uses = Counter(check.name for check in checks)
        for name, count in uses.items():
            if count > 1:
                raise ValueError(f"two checks are named {name!r} (those of bench.toml count too)")
        return checks
