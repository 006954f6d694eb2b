"""Putting a new bench or case on disk: whole or not at all, and never over anything."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from codegenie.authoring import starter
from codegenie.benches import signing
from codegenie.benches.cases import Case, load_case
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry, Tree, printable

_NAME = re.compile(r"\w[\w.+-]{0,127}")


def init_bench(root: Path, name: str) -> Path:
    """Write the bench `name` under `root`, with one signed case and a SUT that solves it."""
    folder = _free_place(root, name, "bench")
    with _draft_of(folder) as scratch:
        draft = scratch / name
        _write(draft, _entries(starter.bench_files(name)))
        # The example SUT was written for this case, so the case is not held out.
        new_case(draft, "001-example", "rag-corpus-derived")
        draft.rename(folder)
    return folder


def new_case(bench: Path, case_id: str | None, curation_class: str = "held-out") -> Case:
    """Add a small signed case to edit."""
    case_id = free_case_id(bench, case_id, "new-case")
    files = starter.case_files(bench.name, case_id, curation_class, date.today().isoformat())
    return add_case(bench, case_id, _entries(files))


def free_case_id(bench: Path, given: str | None, slug: str) -> str:
    """The id of a case that can be added: as given, or the next number and `slug`."""
    signing.read_index(bench)  # a damaged index is reported before any work is done
    if given is None:
        numbers = [int(m[0]) for path in bench.glob("cases/*") if (m := re.match(r"\d+(?=-)", path.name))]
        given = f"{max(numbers, default=0) + 1:03}-{slug}"
    return _free_place(bench / "cases", given, "case").name


def add_case(bench: Path, case_id: str, files: Tree) -> Case:
    """Write a case's folder and sign it. Edits to other cases stay unsigned."""
    folder = _free_place(bench / "cases", case_id, "case")
    with _draft_of(folder) as scratch:
        draft = scratch / bench.name / "cases" / case_id  # the loader checks these names
        _write(draft, files)
        load_case(draft)
        draft.rename(folder)
    return signing.sign_one(bench, load_case(folder))


def _free_place(parent: Path, name: str, what: str) -> Path:
    if not _NAME.fullmatch(name) or name.startswith("__pycache__"):
        raise CodegenieError(
            f"{name[:200]!r} cannot be the name of a {what}.",
            "Use up to 128 letters, digits, '-', '_' and '.', starting with a letter or a digit.",
        )
    for taken in parent.glob("*"):
        if taken.name.casefold() == name.casefold():
            raise CodegenieError(f"{taken} already exists.", f"Give the new {what} another name.")
    return parent / name


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """A hidden folder beside `folder`, which no loader looks into."""
    scratch = folder.with_name(f".draft-{secrets.token_hex(4)}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write(folder: Path, files: Tree) -> None:
    for name, entry in files.items():
        try:
            os.makedirs((folder / name).parent, exist_ok=True)
            with open(folder / name, "xb") as file:
                file.writelines(entry.chunks())
        except FileExistsError as cause:
            raise CodegenieError(
                f"This disk cannot tell {printable(name)} from another path of the case.",
                "Keep the bench on a file system that respects letter case.",
            ) from cause


def _entries(files: Mapping[str, bytes]) -> dict[str, Entry]:
    return {path: Entry.of(content) for path, content in files.items()}
