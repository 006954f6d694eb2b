"""Loading the cases of a bench, each from its own folder."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from codegenie.benches import packs, parts
from codegenie.benches.config import image_built_from
from codegenie.benches.requirements import with_requirements
from codegenie.benches.validation import validate
from codegenie.core.case import BenchCase, Check, CommandCheck, RunCheck
from codegenie.core.digests import case_digest
from codegenie.core.errors import (
    BenchCaseIDCollision,
    BenchCaseLoadError,
    BenchInvalid,
    BenchNotFound,
    CodegenieError,
)
from codegenie.core.files import read_toml
from codegenie.core.tree import Tree, below, overlay, scan
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec

MAX_CASES = 20_000


@dataclass(frozen=True)
class Case:
    """A case with its files hashed. In a loaded bench it also holds what the bench shares."""

    spec: BenchCase
    folder: Path
    digest: str  # computed from the files, whatever case.toml claims
    input: Tree
    expected: Tree
    hidden: Tree
    image: ImageSpec = DEFAULT_IMAGE  # that of the checks
    sut_image: ImageSpec = DEFAULT_IMAGE  # for a SUT that names none
    hidden_elsewhere: Tree = field(default_factory=dict)  # with `hidden_dir`, it takes the place of `hidden`
    hidden_removals: tuple[str, ...] = ()  # the files that expected/hidden.patch deletes
    built_image: ImageSpec | None = None  # that of its dockerfile
    checks_layer: ImageSpec | None = None  # that of its checks_dockerfile, as yet without a base

    @property
    def environment_image(self) -> ImageSpec:
        """The image in which the environment is made. It lacks what only the checks are given."""
        return self.image.base or self.image

    @property
    def has_sealed_check(self) -> bool:
        """Whether any of the case's checks is sealed."""
        return any(isinstance(check, RunCheck) and check.sealed for check in self.spec.checks)

    def with_only_sealed_checks(self) -> "Case":
        """Return this case without its other checks. A command that may be a build runs in the subject."""
        checks: list[Check] = []
        builds: list[Check] = []
        for check in self.spec.checks:
            if isinstance(check, RunCheck) and check.sealed:
                checks += [*builds, check]
                builds = []
            elif isinstance(check, CommandCheck) and (check.prepares_subject or check.runner is None):
                builds.append(check.model_copy(update={"prepares_subject": True, "rubric_reads": False}))
        return self.with_checks(checks)

    def with_checks(self, checks: Sequence[Check]) -> "Case":
        """Return this case with other checks."""
        return replace(self, spec=self.spec.model_copy(update={"checks": tuple(checks)}))

    @classmethod
    def of(cls, spec: BenchCase, folder: Path, digest: str, files: Tree) -> "Case":
        """Make a case from `files`, whose paths are relative to its folder."""
        expected = below(files, "expected")
        return cls(spec, folder, digest, below(files, "input"), expected, below(expected, "hidden"))

    @property
    def id(self) -> str:
        """The case's id."""
        return self.spec.case_id

    @property
    def hidden_parts(self) -> Tree:
        """What the tests own of the files that they share with the answer."""
        return below(self.expected, parts.FOLDER)

    def with_parts_in(self, answer: Tree) -> "Case":
        """Return this case with more hidden files: those of `answer` that have parts, with their parts."""
        completed = parts.completed_files(self.hidden_parts, self.input, answer)
        return replace(self, hidden=overlay(completed, self.hidden))


def case_folders(bench: Path) -> list[Path]:
    """Return the folders under cases/, sorted by name. Plain files there are ignored."""
    root = bench / "cases"
    if not root.is_dir():
        raise BenchNotFound(f"The folder {root} is missing.", "Add a case with `codegenie case new`.")
    folders = [path for path in root.iterdir() if is_case_folder(path)]
    if not 0 < len(folders) <= MAX_CASES:
        raise BenchCaseLoadError(
            f"{root} holds {len(folders):,} cases.",
            f"A bench needs from 1 to {MAX_CASES:,} cases: see `codegenie case new`.",
        )
    return sorted(folders, key=lambda path: path.name)


def is_case_folder(path: Path) -> bool:
    """Say whether the loader takes something under cases/ for a case."""
    return path.is_dir() and not path.name.startswith((".", "__pycache__"))


def load_case(folder: Path, packs_in: Path | None = None) -> Case:
    """Read one case's folder. Its id and its digest are checked with the rest of the bench.

    The folder of a packed case is laid over what the packs beside it, or in `packs_in`, hold of it.
    """
    if folder.is_symlink():
        raise BenchCaseLoadError(f"{folder} is a symlink.", "Replace it with the folder itself.")
    fields = read_toml(folder / "case.toml", BenchCaseLoadError)
    spec = case_spec(folder, fields, folder / "case.toml", BenchCaseLoadError)
    packed_files: Tree = {}
    if spec.packed:
        packed = packs.read_packed(packs_in or folder.parent, spec.packed, folder / "case.toml")
        packed_files = packed.files
        spec = case_spec(folder, {**packed.keys, **fields}, folder / "case.toml", BenchCaseLoadError)
    spec = with_requirements(spec, folder / "case.toml", BenchCaseLoadError)
    files = scan(folder, BenchCaseLoadError)
    if spec.requirements and posixpath.normpath(spec.requirements) not in files:
        raise BenchCaseLoadError(
            f"{folder / spec.requirements} would not be signed with the case.", "Put it beside case.toml."
        )
    case = Case.of(spec, folder, case_digest(folder, files, fields), overlay(packed_files, files))
    parts.require_valid(case.hidden_parts, folder)
    return _with_built_images(case, files)


def _with_built_images(case: Case, files: Tree) -> Case:
    """Add the images of a case's Dockerfiles. `files` are those of the case's folder."""
    spec = case.spec
    for dockerfile in filter(None, (spec.dockerfile, spec.checks_dockerfile)):
        if dockerfile not in files:
            raise BenchCaseLoadError(
                f"{case.folder / dockerfile} is missing.", "Correct the path in case.toml."
            )
    if spec.dockerfile:
        image = image_built_from(spec.dockerfile, files)
        case = replace(case, built_image=replace(image, executables=spec.executables))
    if spec.checks_dockerfile:
        case = replace(case, checks_layer=image_built_from(spec.checks_dockerfile, files))
    return case


def case_spec(
    folder: Path, fields: dict[str, Any], origin: Path | str, error: type[CodegenieError]
) -> BenchCase:
    """Validate the fields of case.toml for the case in `folder`. Faults raise `error`, naming `origin`."""
    places = {"input_path": folder / "input", "expected_path": folder / "expected"}
    forbidden = sorted(places.keys() & fields.keys())
    if forbidden:
        raise error(
            f"{origin}: {forbidden[0]!r} cannot be set.", "Remove it: the folders are input/ and expected/."
        )
    spec = validate(BenchCase, fields | places, origin, error)
    task_class = folder.absolute().parent.parent.name
    if spec.task_class != task_class:
        raise error(f"{origin} has task_class {spec.task_class!r}.", f'Write task_class = "{task_class}".')
    return spec


def id_faults(cases: Sequence[Case]) -> Iterator[tuple[Case, BenchInvalid]]:
    """Yield each case whose id is taken, even in another letter case, or is not its folder's name."""
    first_with_id: dict[str, Case] = {}
    for case in cases:
        first = first_with_id.setdefault(case.id.casefold(), case)
        if first is not case:
            problem = f"{first.folder} and {case.folder} both have the case_id {case.id!r}."
            yield case, BenchCaseIDCollision(problem, "Give each case the name of its folder as its id.")
    for case in cases:
        if case.id != case.folder.name:
            path = case.folder / "case.toml"
            problem = f"{path} has the case_id {case.id!r}, which is not its folder's name."
            yield case, BenchCaseLoadError(problem, f'Write case_id = "{case.folder.name}".')


def require_valid_ids(cases: Sequence[Case]) -> None:
    """Raise the first fault among the ids of these cases."""
    for _, error in id_faults(cases):
        raise error


def load_cases(bench: Path) -> list[Case]:
    """Load every case of a bench as its own folder has it, signed or not."""
    cases = [load_case(folder) for folder in case_folders(bench)]
    require_valid_ids(cases)
    return cases
