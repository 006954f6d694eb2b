"""The one writer of benches, cases and SUTs. What it writes is whole and signed, and replaces nothing.

Everything is written to a hidden folder, read back by the loader, and only then moved into place.
"""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from codegenie.benches import packs, signing
from codegenie.benches.bench import BenchReading, Fault, read_bench, require
from codegenie.benches.cases import MAX_CASES, Case, is_case_folder, load_case
from codegenie.benches.drafts import BenchDraft, CaseDraft
from codegenie.benches.suts import load_sut
from codegenie.core.errors import BenchInvalid, CodegenieError
from codegenie.core.tree import Tree, escapes, printable
from codegenie.sandbox.assets import user_cache

_NAME = re.compile(r"\w[\w.+-]{0,127}")


class FreeNames:
    """The names that are still free in a folder, even on a disk that ignores letter case."""

    def __init__(self, folder: Path, kind: str) -> None:
        self._folder = folder
        self._kind = kind  # "bench", "case" or "SUT", for messages
        self._taken = {path.name.casefold(): path for path in folder.glob("*")}

    def take(self, name: str) -> Path:
        """Return the path for a new name. Raise if the name is malformed or is not free."""
        if not _NAME.fullmatch(name) or name.startswith("__pycache__"):
            raise CodegenieError(
                f"{name[:200]!r} cannot be the name of a {self._kind}.",
                "Use up to 128 letters, digits, '-', '_' and '.', starting with a letter or a digit.",
            )
        holder = self._taken.get(name.casefold())
        if holder:
            raise CodegenieError(f"{holder} already exists.", f"Give the new {self._kind} another name.")
        path = self._folder / name
        self._taken[name.casefold()] = path
        return path


def write_bench(root: Path, bench: BenchDraft, cases: Iterable[CaseDraft] | None) -> Path:
    """Write a new bench under `root`, and return its folder.

    Cases are taken from `cases` one at a time. With None, they are to be added later.
    """
    folder = FreeNames(root, "bench").take(bench.name)
    with _staging(root, folder) as staged:
        write_files(staged, bench.generated_files())
        write_files(staged, bench.files)
        reading = read_bench(staged)
        require(reading.task_class)
        require(reading.config)
        require(reading.rubric)
        require(reading.image)
        (staged / "cases").mkdir()
        digests = _stage_cases(staged, reading, cases or ())
        if not digests and cases is not None:
            raise CodegenieError(f"The bench {bench.name} would have no case.", "Give it at least one.")
        signing.write_index(staged, digests)
        staged.rename(folder)
    return folder


def write_sut(folder: Path, files: Tree) -> None:
    """Write a new SUT's folder."""
    FreeNames(folder.parent, "SUT").take(folder.name)
    with _staging(folder.parent, folder) as staged:
        write_files(staged, files)
        load_sut(staged, folder.name)
        staged.rename(folder)


def add_cases(bench: Path, cases: Iterable[CaseDraft]) -> list[Path]:
    """Add all of `cases` to a bench or none, and return their folders. Edits to other cases stay unsigned."""
    signing.read_index(bench)  # A damaged index is reported before any work is done.
    with _staging(bench / "cases", bench) as staged:
        digests = _stage_cases(staged, read_bench(bench), cases)
        # Several commands may add cases at once, and each must find the others' cases in the index.
        with FileLock(user_cache() / "signing.lock"):
            return _move_in(staged, bench, digests)


def _stage_cases(staged: Path, reading: BenchReading, cases: Iterable[CaseDraft]) -> dict[str, str]:
    """Write and sign each case in the staged bench, and return the digests by case id."""
    names = FreeNames(reading.folder / "cases", "case")
    room = MAX_CASES - sum(is_case_folder(path) for path in reading.folder.glob("cases/*"))
    digests: dict[str, str] = {}
    for draft in cases:
        names.take(draft.case_id)
        if len(digests) >= room:
            raise CodegenieError(
                f"{reading.folder} would hold more than {MAX_CASES:,} cases.", "Put some in another bench."
            )
        case = _stage_case(staged, reading, draft)
        digests[case.id] = case.digest
    return digests


def _stage_case(staged: Path, reading: BenchReading, draft: CaseDraft) -> Case:
    folder = staged / "cases" / draft.case_id
    folder.mkdir(parents=True)
    (folder / "case.toml").write_bytes(draft.case_toml(staged.name))
    if draft.is_packed:  # A pack that no case needs does no harm, so it is not staged.
        packs.add_packed(reading.folder / "cases", draft.packed(staged.name))
    else:
        if draft.input_from is None:
            (folder / "input").mkdir()
        write_files(folder, draft.files)
    case = load_case(folder, packs_in=reading.folder / "cases")
    # A bench whose own files are still being mended can take new cases all the same.
    if not isinstance(reading.image, Fault):
        case = reading.complete(case)
    (folder / "case.toml").write_bytes(draft.case_toml(staged.name, case.digest))
    return case


@contextmanager
def on_trial(reading: BenchReading, draft: CaseDraft) -> Iterator[Case]:
    """Yield a case as the bench would hold it, without adding it. Its files last as long as the block."""
    with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
        FreeNames(Path(scratch), "case").take(draft.case_id)
        with _staging(Path(scratch), reading.folder) as staged:
            yield _stage_case(staged, reading, draft)


def _move_in(staged: Path, bench: Path, digests: Mapping[str, str]) -> list[Path]:
    """Move staged cases into the bench, and list them in its index. On a failure, move them back."""
    names = FreeNames(bench / "cases", "case")
    folders = [names.take(case_id) for case_id in digests]
    with ExitStack() as undo:
        for folder in folders:
            source = staged / "cases" / folder.name
            source.rename(folder)
            undo.callback(folder.rename, source)
        signing.write_index(bench, {**signing.read_index(bench), **digests})
        undo.pop_all()
    return folders


@contextmanager
def _staging(parent: Path, bench: Path) -> Iterator[Path]:
    """Yield a stand-in for the folder `bench`. It is hidden in `parent`, where no loader looks."""
    new_parents = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    scratch = parent / f".draft-{secrets.token_hex(4)}"
    staged = scratch / bench.name  # The loader compares the task class with this name.
    try:
        staged.mkdir(parents=True)
        yield staged
    except CodegenieError as error:
        if str(staged) not in error.problem:
            raise
        # The stand-in will be gone when the message is read.
        raise type(error)(error.problem.replace(str(staged), str(bench)), error.remedy) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        for folder in new_parents:
            with suppress(OSError):  # After a success it is not empty, and stays.
                folder.rmdir()


def write_files(folder: Path, files: Tree) -> None:
    """Write plain files below a folder. None of them may exist yet."""
    for path, entry in files.items():
        if escapes(path) or entry.kind != "file":
            raise BenchInvalid(
                f"{folder} cannot hold {printable(path)!r}.",
                "Give only plain files, by relative paths with no '..'.",
            )
        target = folder / path
        try:
            os.makedirs(target.parent, exist_ok=True)
            with open(target, "xb") as file:
                file.writelines(entry.chunks())
        except (FileExistsError, NotADirectoryError) as cause:
            raise CodegenieError(
                f"The path {printable(path)} clashes with another path in {folder}.",
                "Rename one of the two. If only their letter case differs, use a disk that respects it.",
            ) from cause
