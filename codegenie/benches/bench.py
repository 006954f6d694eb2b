"""The one reader of a bench's folder.

`read_bench` gives each part of a bench, or the fault that reading it met. `load_bench` gives the whole bench,
or raises the first of those faults.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from codegenie.benches import declarations
from codegenie.benches.cases import Case, case_folders, load_case, require_valid_ids
from codegenie.benches.config import BenchConfig, GatewayConfig, read_bench_config, snapshot
from codegenie.benches.signing import require_signed
from codegenie.benches.upstream import taken_by
from codegenie.benches.validation import validate
from codegenie.core.case import BenchCase, SharedKeys
from codegenie.core.errors import BenchCaseLoadError, BenchInvalid, CodegenieError
from codegenie.core.registry import TaskClass
from codegenie.core.score import Severity
from codegenie.core.tree import Tree, below, overlay
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec

T = TypeVar("T")

_NOT_RUBRIC = {"cases", "suts", "cassettes", "README.md", "bench.toml", "failure_modes.yaml"}
_MAX_IDS_LISTED = 30


@dataclass(frozen=True)
class BenchRubric:
    """A bench's rubric: its source files, and the keys and codes that its scores may carry."""

    files: Tree
    breakdown_keys: frozenset[str]
    taxonomy: Mapping[str, Severity]
    gateway: GatewayConfig | None

    @property
    def built_in(self) -> bool:
        """Whether the bench has no rubric.py, so that the host applies the built-in rule."""
        return "rubric.py" not in self.files


@dataclass(frozen=True)
class Bench:
    """Everything in a bench's folder but its SUTs."""

    folder: Path
    task_class: TaskClass
    default_sut: str | None
    rubric: BenchRubric
    cases: tuple[Case, ...]

    def select(self, globs: Sequence[str]) -> tuple[Case, ...]:
        """Return the cases that match any glob or period, or all cases. Commas may separate those."""
        parts = ",".join(globs).split(",")
        patterns = [part.strip() for part in parts if part.strip()]
        if not patterns:
            return self.cases
        ids = dict.fromkeys(case.id for case in self.cases)
        chosen: set[str] = set()
        for pattern in patterns:
            if pattern in ids:  # An id holds no wildcard, and a long list of ids must not be quadratic.
                chosen.add(pattern)
                continue
            matches = [case.id for case in self.cases if _matches(case, pattern)]
            if not matches:
                listing = ", ".join(list(ids)[:_MAX_IDS_LISTED])
                raise CodegenieError(
                    f"No case of {self.folder} matches {pattern!r}.", f"Its cases: {listing}."
                )
            chosen.update(matches)
        return tuple(case for case in self.cases if case.id in chosen)


def _matches(case: Case, pattern: str) -> bool:
    """A pattern is a glob for ids, or else `since:DATE` or `before:DATE`, since no id has a colon."""
    word, colon, text = pattern.partition(":")
    if not colon or word not in ("since", "before"):
        return fnmatchcase(case.id, pattern)
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise CodegenieError(f"{pattern!r} names no date.", f"Write {word}:YYYY-MM-DD.") from None
    if case.spec.committed_at is None:
        return False
    if word == "since":
        return case.spec.committed_at >= day
    return case.spec.committed_at < day


@dataclass(frozen=True)
class Fault:
    """Why a part of a bench could not be read. Parts that one error spoils have equal faults."""

    error: CodegenieError | OSError

    @property
    def problem(self) -> str:
        """The sentence that names the file and the cause."""
        if isinstance(self.error, OSError):
            return f"Cannot read {self.error.filename}: {self.error.strerror}."
        return self.error.problem

    @property
    def remedy(self) -> str:
        """The sentence that says what to do."""
        if isinstance(self.error, OSError):
            return "Make it readable."
        return self.error.remedy


def try_reading(read: Callable[[], T]) -> T | Fault:
    """Return what `read` returns, or the error that it raises as a fault."""
    try:
        return read()
    except (CodegenieError, OSError) as error:
        return Fault(error)


def require(part: T | Fault) -> T:
    """Return a part that could be read. For a fault, raise its error."""
    if isinstance(part, Fault):
        raise part.error
    return part


class BenchReading:
    """The parts of a bench. Each is read by itself, so one that is unreadable hides nothing in another.

    A part is read when it is first asked for, and then kept. A part that is made from an unreadable part has
    that part's fault.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def task_class(self) -> TaskClass | Fault:
        """What registration.py registers."""
        return try_reading(partial(declarations.read_registration, self.folder))

    @cached_property
    def config(self) -> BenchConfig | Fault:
        """What bench.toml says, or the defaults if there is none."""
        return try_reading(partial(read_bench_config, self.folder))

    @cached_property
    def rubric_files(self) -> Tree | Fault:
        """rubric.py, and every file beside it that it could import or read. hidden/ is among them."""
        return try_reading(partial(snapshot, self.folder, _is_not_rubric))

    @cached_property
    def has_rubric(self) -> bool | Fault:
        """True if the bench has all three files of a rubric, False if it has none, and else a fault."""
        return try_reading(partial(declarations.has_rubric, self.folder))

    @cached_property
    def breakdown_keys(self) -> frozenset[str] | Fault:
        """The keys in breakdown_keys.py. A bench without a rubric has none."""
        if self.has_rubric is False:
            return frozenset()
        return try_reading(partial(declarations.read_breakdown_keys, self.folder))

    @cached_property
    def taxonomy(self) -> Mapping[str, Severity] | Fault:
        """The severity of each code in failure_modes.yaml. A bench without a rubric has no codes."""
        if self.has_rubric is False:
            return {}
        return try_reading(partial(declarations.read_taxonomy, self.folder))

    @cached_property
    def gateway(self) -> GatewayConfig | Fault | None:
        """The model access that bench.toml asks for the rubric."""
        return try_reading(self._read_gateway)

    @cached_property
    def rubric(self) -> BenchRubric | Fault:
        """The whole rubric, or the first fault among its parts."""
        return try_reading(self._read_rubric)

    @cached_property
    def image(self) -> ImageSpec | Fault:
        """The image of the cases that name none."""
        return try_reading(self._read_image)

    @cached_property
    def written_cases(self) -> Mapping[str, Case | Fault] | Fault:
        """Each case as its own folder has it, by the folder's name. Ids and digests are not checked."""
        folders = try_reading(partial(case_folders, self.folder))
        if isinstance(folders, Fault):
            return folders
        return {folder.name: try_reading(partial(load_case, folder)) for folder in folders}

    @cached_property
    def completed_cases(self) -> Mapping[str, Case | Fault] | Fault:
        """Each case as it is run, with what the bench shares, by its folder's name."""
        if isinstance(self.written_cases, Fault):
            return self.written_cases
        completed: dict[str, Case | Fault] = {}
        for name, case in self.written_cases.items():
            if isinstance(case, Fault):
                completed[name] = case
            else:
                completed[name] = try_reading(partial(self.complete, case))
        return completed

    @property
    def cases(self) -> tuple[Case, ...]:
        """The completed cases that have no fault. With `default_sut`, they are what a SUT is found by."""
        if isinstance(self.completed_cases, Fault):
            return ()
        return tuple(case for case in self.completed_cases.values() if isinstance(case, Case))

    @property
    def default_sut(self) -> str | None:
        """The name of the default SUT, if bench.toml can be read and gives one."""
        if isinstance(self.config, Fault):
            return None
        return self.config.default_sut

    def complete(self, case: Case) -> Case:
        """Add what the bench shares to a case, such as its checks, hidden files and image, or raise."""
        config = require(self.config)
        spec = _merged_spec(case, config)
        has_input = case.input or spec.input_from or spec.input_from_image
        if not has_input and case.digest and not spec.input_path.is_dir():
            raise BenchCaseLoadError(
                f"{spec.input_path} is missing.",
                "Create it. Git keeps it only if it holds a file (.gitkeep).",
            )
        if self.has_rubric is False and not spec.checks:
            raise BenchCaseLoadError(
                f"{case.folder / 'case.toml'} has no check, and the bench has no rubric to grade it.",
                "Add [[checks]] to the case or to bench.toml, or give the bench a rubric.",
            )
        case = replace(case, spec=spec, hidden=overlay(self._shared_hidden_files, case.hidden))
        taken_by(case)  # A faulty list is reported now, and not when the case's turn comes.
        if spec.hidden_dir:
            case = replace(case, hidden={}, hidden_elsewhere=case.hidden)
        return _with_images(case, config, require(self.image))

    @cached_property
    def _shared_hidden_files(self) -> Tree:
        return below(require(self.rubric_files), "hidden")

    def _read_gateway(self) -> GatewayConfig | None:
        gateway = require(self.config).gateway
        if gateway and self.has_rubric is False:
            raise BenchInvalid(
                f"{self.folder / 'bench.toml'} has [gateway], which is for a rubric, and the bench has none.",
                "Add the rubric, or remove [gateway]. A SUT asks for models in its own sut.toml.",
            )
        return gateway

    def _read_rubric(self) -> BenchRubric:
        files = require(self.rubric_files)
        require(self.has_rubric)
        return BenchRubric(files, require(self.breakdown_keys), require(self.taxonomy), require(self.gateway))

    def _read_image(self) -> ImageSpec:
        config = require(self.config)
        files = require(self.rubric_files)
        # SUTs run in this image, so the grading must stay out of its build context.
        context = {path: entry for path, entry in files.items() if not _is_grading(path)}
        return config.image_spec(self.folder / "bench.toml", context) or DEFAULT_IMAGE


def read_bench(folder: Path) -> BenchReading:
    """Open a bench's folder, to read it part by part. This never raises."""
    return BenchReading(folder)


def load_bench(folder: Path, *, signed: bool = True) -> Bench:
    """Load a whole bench, or raise its first fault. With `signed`, its cases must be the signed ones."""
    reading = read_bench(folder)
    task_class = require(reading.task_class)
    config = require(reading.config)
    rubric = require(reading.rubric)
    written = [require(case) for case in require(reading.written_cases).values()]
    require_valid_ids(written)
    if signed:
        require_signed(folder, written)
    require(reading.image)
    cases = tuple(require(case) for case in require(reading.completed_cases).values())
    return Bench(folder, task_class, config.default_sut, rubric, cases)


def _with_images(case: Case, config: BenchConfig, image: ImageSpec) -> Case:
    """Settle the images of the SUT and of the checks. `image` is the bench's."""
    if case.spec.image:
        image = ImageSpec(case.spec.image, on_demand=config.images_on_demand)
    if case.built_image:
        image = replace(case.built_image, on_demand=config.images_on_demand)
    sut_image = image
    if config.sut_image:
        sut_image = ImageSpec(config.sut_image)
    if case.checks_layer:
        image = replace(case.checks_layer, base=image, on_demand=config.images_on_demand)
    return replace(case, image=image, sut_image=sut_image)


def _merged_spec(case: Case, config: BenchConfig) -> BenchCase:
    own = case.spec
    own_limits = own.limits.model_dump(exclude_unset=True)
    inherited = {key: getattr(config, key) for key in SharedKeys.model_fields.keys() - own.model_fields_set}
    merged = {
        "env": config.env | own.env,
        "checks": config.checks + own.checks,
        "wheels": tuple(dict.fromkeys(config.wheels + own.wheels)),
        "limits": config.limits.model_copy(update=own_limits),
    }
    return validate(BenchCase, dict(own) | inherited | merged, case.folder / "case.toml", BenchCaseLoadError)


def _is_not_rubric(path: str) -> bool:
    return path in _NOT_RUBRIC or path.startswith(".")


def _is_grading(path: str) -> bool:
    is_top_level_module = "/" not in path and path.endswith(".py")
    return is_top_level_module or path.startswith("hidden/")
