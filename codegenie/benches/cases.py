"""Loading the cases of a bench."""

from dataclasses import dataclass
from pathlib import Path

from codegenie.benches.validation import validate
from codegenie.core.case import BenchCase
from codegenie.core.digests import case_digest
from codegenie.core.errors import BenchCaseIDCollision, BenchCaseLoadError, BenchNotFound
from codegenie.core.files import read_toml
from codegenie.core.tree import Tree, below, scan
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec

MAX_CASES = 20_000


@dataclass(frozen=True)
class Case:
    """A case with its files hashed. In a loaded bench it also holds what the bench shares."""

    spec: BenchCase
    folder: Path
    digest: str  # as recomputed now
    input: Tree
    expected: Tree
    hidden: Tree
    image: ImageSpec = DEFAULT_IMAGE
    sut_image: ImageSpec = DEFAULT_IMAGE  # for a SUT that names none

    @property
    def id(self) -> str:
        """The case's id."""
        return self.spec.case_id


def case_folders(bench: Path) -> list[Path]:
    """The folders under cases/, sorted. Plain files there are ignored."""
    root = bench / "cases"
    if not root.is_dir():
        raise BenchNotFound(f"The folder {root} is missing.", "Add a case with `codegenie case new`.")
    folders = [
        path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__pycache__"))
    ]
    if not 0 < len(folders) <= MAX_CASES:
        raise BenchCaseLoadError(
            f"{root} holds {len(folders):,} cases.",
            f"A bench needs from 1 to {MAX_CASES:,}: see `codegenie case new`.",
        )
    return sorted(folders, key=lambda path: path.name)


def load_case(folder: Path) -> Case:
    """Read one case's folder. Its id and digest are checked with the rest of the bench."""
    path, error = folder / "case.toml", BenchCaseLoadError
    if folder.is_symlink():
        raise error(f"{folder} is a symlink.", "Replace it with the folder itself.")
    fields = read_toml(path, error)
    places = {"input_path": folder / "input", "expected_path": folder / "expected"}
    if given := sorted(places.keys() & fields.keys()):
        raise error(
            f"{path}: {given[0]!r} cannot be set.", "Remove it: the folders are input/ and expected/."
        )
    spec = validate(BenchCase, fields | places, path, error)
    task_class = folder.absolute().parent.parent.name
    if spec.task_class != task_class:
        raise error(f"{path} has task_class {spec.task_class!r}.", f'Write task_class = "{task_class}".')
    if not spec.input_path.is_dir():
        raise error(
            f"{spec.input_path} is missing.", "Create it. Git keeps it only if it holds a file (.gitkeep)."
        )
    files = scan(folder, error)
    expected = below(files, "expected")
    digest = case_digest(folder, files, fields)
    return Case(spec, folder, digest, below(files, "input"), expected, below(expected, "hidden"))


def id_faults(cases: list[Case]) -> list[BenchCaseIDCollision | BenchCaseLoadError]:
    """Ids must be unique, even on a disk that ignores letter case, and equal to their folders' names."""
    faults: list[BenchCaseIDCollision | BenchCaseLoadError] = []
    seen: dict[str, Case] = {}
    for case in cases:
        if (first := seen.setdefault(case.id.casefold(), case)) is not case:
            problem = f"{first.folder} and {case.folder} both have the case_id {case.id!r}."
            faults.append(BenchCaseIDCollision(problem, "Give each case the name of its folder as its id."))
    for case in cases:
        if case.id != case.folder.name:
            problem = (
                f"{case.folder / 'case.toml'} has the case_id {case.id!r}, which is not its folder's name."
            )
            faults.append(BenchCaseLoadError(problem, f'Write case_id = "{case.folder.name}".'))
    return faults


def load_cases(bench: Path) -> list[Case]:
    """Every case of a bench, signed or not."""
    cases = [load_case(folder) for folder in case_folders(bench)]
    for fault in id_faults(cases):
        raise fault
    return cases
