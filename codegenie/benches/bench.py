"""A whole bench, loaded and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from codegenie.benches.cases import Case, load_cases
from codegenie.benches.config import BenchConfig, GatewayConfig, read_bench_config, snapshot
from codegenie.benches.declarations import read_breakdown_keys, read_registration, read_taxonomy
from codegenie.benches.signing import require_signed
from codegenie.benches.validation import validate
from codegenie.core.case import BenchCase
from codegenie.core.errors import BenchCaseLoadError, BenchInvalid, CodegenieError
from codegenie.core.registry import TaskClass
from codegenie.core.score import Severity
from codegenie.core.tree import Tree, below, overlay
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec

_NOT_RUBRIC = {"cases", "suts", "cassettes", "README.md", "bench.toml", "failure_modes.yaml"}


@dataclass(frozen=True)
class BenchRubric:
    """A bench's rubric: its sources, and what it may say."""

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
        """The cases whose ids match any of the globs, which may be comma-separated; all if there are none."""
        patterns = [part.strip() for glob in globs for part in glob.split(",") if part.strip()]
        for pattern in patterns:
            if not any(fnmatchcase(case.id, pattern) for case in self.cases):
                some = ", ".join(case.id for case in self.cases[:30])
                raise CodegenieError(f"No case of {self.folder} matches {pattern!r}.", f"Its cases: {some}.")
        return tuple(case for case in self.cases if any(fnmatchcase(case.id, p) for p in patterns or ["*"]))


def load_bench(folder: Path, *, signed: bool = True) -> Bench:
    """Load a bench, and unless told otherwise insist that its cases are the signed ones."""
    task_class = read_registration(folder)
    config = read_bench_config(folder)
    rubric = read_rubric(folder, config)
    cases = load_cases(folder)
    if signed:
        require_signed(folder, cases)
    image = bench_image(folder, config, rubric)
    shared = tuple(with_shared(case, config, rubric, image) for case in cases)
    return Bench(folder, task_class, config.default_sut, rubric, shared)


def read_rubric(folder: Path, config: BenchConfig) -> BenchRubric:
    """rubric.py, and every other file beside it that it could import or read."""
    files = bare_rubric(folder).files
    if "rubric.py" not in files:
        raise BenchInvalid(
            f"{folder / 'rubric.py'} is missing.", "Write it: def score(case, harness_output)."
        )
    return BenchRubric(files, read_breakdown_keys(folder), read_taxonomy(folder), config.gateway)


def bare_rubric(folder: Path) -> BenchRubric:
    """The rubric's files alone, which can be read even when what the bench declares cannot."""
    files = snapshot(folder, lambda path: path in _NOT_RUBRIC or path.startswith("."))
    return BenchRubric(files, frozenset(), {}, None)


def bench_image(folder: Path, config: BenchConfig, rubric: BenchRubric) -> ImageSpec:
    """The image of cases that name none. The grading is kept out of its context, as SUTs run in it."""
    context = {
        path: entry
        for path, entry in rubric.files.items()
        if not path.startswith("hidden/") and ("/" in path or not path.endswith(".py"))
    }
    return config.image_spec(folder / "bench.toml", context) or DEFAULT_IMAGE


def with_shared(case: Case, config: BenchConfig, rubric: BenchRubric, image: ImageSpec) -> Case:
    """A case with the bench's checks, wheels, limits, hidden files and image added."""
    own = case.spec
    merged = {
        "checks": config.checks + own.checks,
        "wheels": tuple(dict.fromkeys(config.wheels + own.wheels)),
        "limits": config.limits.model_copy(update=own.limits.model_dump(exclude_unset=True)),
    }
    image = ImageSpec(own.image) if own.image else image
    return replace(
        case,
        spec=validate(BenchCase, dict(own) | merged, case.folder / "case.toml", BenchCaseLoadError),
        hidden=overlay(below(rubric.files, "hidden"), case.hidden),
        image=image,
        sut_image=ImageSpec(config.sut_image) if config.sut_image else image,
    )
