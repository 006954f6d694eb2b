"""Signing cases. A digest stands in case.toml and in cases/digests.yaml, and both must match the files."""

import codecs
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import yaml
from pydantic import RootModel

from codegenie.benches.cases import Case, load_cases
from codegenie.benches.validation import read_yaml, validate
from codegenie.core.errors import BenchCaseDigestMismatch, BenchInvalid
from codegenie.core.files import replacing
from codegenie.core.model import AnyCase

_Index = RootModel[dict[str, Annotated[str, AnyCase]]]
_MAX_MISMATCHES_SHOWN = 10


class Signed(NamedTuple):
    """The cases of a bench that was signed, and the files that had to change."""

    cases: list[Case]
    written: list[Path]


def read_index(bench: Path) -> dict[str, str]:
    """Read the digest of each case id from cases/digests.yaml. A bench that was never signed has none."""
    path = bench / "cases" / "digests.yaml"
    if not path.exists():
        return {}
    try:
        content = read_yaml(path, BenchInvalid)
        return validate(_Index, content or {}, path, BenchInvalid).root
    except BenchInvalid as error:
        remedy = f"Restore it, or write it anew with `{sign_command(bench)}`."
        raise BenchInvalid(error.problem, remedy) from error


def write_index(bench: Path, digests: Mapping[str, str]) -> Path:
    """Replace cases/digests.yaml, and return its path."""
    path = bench / "cases" / "digests.yaml"
    text = yaml.safe_dump(dict(digests), sort_keys=True, allow_unicode=True, width=1000)
    with replacing(path, 0o666) as file:
        file.write(text.encode())
    return path


def mismatches(bench: Path, cases: Sequence[Case]) -> dict[str, str]:
    """Say, by case id, what is wrong with each digest that does not match."""
    index = read_index(bench)
    found = {}
    for case in cases:
        listed = index.get(case.folder.name)
        if case.spec.case_digest is None:
            found[case.id] = "it has not been signed"
        elif case.spec.case_digest != case.digest:
            found[case.id] = "its files are not the ones that were signed"
        elif not listed:
            found[case.id] = "cases/digests.yaml does not list it"
        elif listed != case.digest:
            found[case.id] = "cases/digests.yaml gives another digest"
    for case_id in index:
        if not (bench / "cases" / case_id).is_dir():
            found[case_id] = "cases/digests.yaml lists it, but its folder is gone"
    return found


def require_signed(bench: Path, cases: Sequence[Case]) -> None:
    """Raise unless the files, case.toml and the index give the same digest for every case."""
    found = mismatches(bench, cases)
    if not found:
        return
    lines = [f"Case {case_id} in {bench}: {mismatch}." for case_id, mismatch in found.items()]
    shown = lines[:_MAX_MISMATCHES_SHOWN]
    if len(lines) > len(shown):
        shown.append(f"And {len(lines) - len(shown)} more.")
    raise BenchCaseDigestMismatch(
        "\n".join(shown),
        f"If you did not mean the change, restore the files. If you did, run `{sign_command(bench)}`.",
    )


def bench_options(bench: Path) -> str:
    """Return the options by which a command selects this bench."""
    options = ["--task-class", bench.name]
    if bench.parent != Path("bench"):
        options += ["--bench-root", str(bench.parent)]
    return shlex.join(options)


def sign_command(bench: Path) -> str:
    """Return the command that signs this bench."""
    return f"codegenie sign {bench_options(bench)}"


def sign(bench: Path) -> Signed:
    """Write the digests of all cases of a bench. A file that is already right is left alone."""
    cases = load_cases(bench)
    written = []
    for case in cases:
        if case.spec.case_digest != case.digest:
            written.append(_write_digest(case))
    digests = {case.id: case.digest for case in cases}
    if not _index_is_current(bench, digests):
        written.append(write_index(bench, digests))
    return Signed(cases, written)


def sign_case(bench: Path, case: Case) -> None:
    """Write the digest of one case. Edits to the others stay unsigned."""
    _write_digest(case)
    write_index(bench, read_index(bench) | {case.id: case.digest})


def _index_is_current(bench: Path, digests: Mapping[str, str]) -> bool:
    try:
        index = read_index(bench)
    except BenchInvalid:  # It may hold a merge conflict. Nothing is lost, as all of it is derived.
        return False
    return list(index.items()) == list(digests.items())


def _write_digest(case: Case) -> Path:
    """Put a case's digest in its case.toml, keeping the file's comments, line ends, BOM and mode."""
    import tomlkit  # A run never signs, so it is spared this import.

    path = case.folder / "case.toml"
    before = path.read_bytes()
    document = tomlkit.parse(before.decode("utf-8-sig").replace("\r\n", "\n"))
    document["case_digest"] = case.digest
    after = document.as_string().encode()
    if b"\r\n" in before:
        after = after.replace(b"\n", b"\r\n")
    if before.startswith(codecs.BOM_UTF8):
        after = codecs.BOM_UTF8 + after
    with replacing(path, path.stat().st_mode & 0o777) as file:
        file.write(after)
    return path
