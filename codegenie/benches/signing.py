"""A case's digest stands in its case.toml and in cases/digests.yaml. Both must match its files."""

import codecs
import shlex
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import RootModel

from codegenie.benches.cases import Case, load_cases
from codegenie.benches.validation import read_yaml, validate
from codegenie.core.errors import BenchCaseDigestMismatch, BenchInvalid
from codegenie.core.files import replacing
from codegenie.core.model import AnyCase
from codegenie.sandbox.assets import user_cache

_Index = RootModel[dict[str, Annotated[str, AnyCase]]]


def read_index(bench: Path) -> dict[str, str]:
    """cases/digests.yaml. A bench that was never signed has none."""
    path = bench / "cases" / "digests.yaml"
    try:
        content = read_yaml(path, BenchInvalid) if path.exists() else None
        return validate(_Index, content or {}, path, BenchInvalid).root
    except BenchInvalid as error:
        raise BenchInvalid(
            error.problem, f"Restore it, or write it anew with `{sign_command(bench)}`."
        ) from error


def mismatches(bench: Path, cases: list[Case]) -> dict[str, str]:
    """What is wrong with the digest of each case that has something wrong."""
    index = read_index(bench)
    faults = {}
    for case in cases:
        signed, listed = case.spec.case_digest, index.get(case.folder.name)
        if signed is None:
            faults[case.id] = "it has not been signed"
        elif signed != case.digest:
            faults[case.id] = "its files are not the ones that were signed"
        elif listed != case.digest:
            faults[case.id] = "cases/digests.yaml " + (
                "gives another digest" if listed else "does not list it"
            )
    for case_id in index:
        if not (bench / "cases" / case_id).is_dir():
            faults[case_id] = "cases/digests.yaml lists it, but its folder is gone"
    return faults


def require_signed(bench: Path, cases: list[Case]) -> None:
    """Raise unless all three digests of every case agree."""
    if faults := mismatches(bench, cases):
        lines = [f"Case {case_id} in {bench}: {fault}." for case_id, fault in faults.items()]
        raise BenchCaseDigestMismatch(
            "\n".join(lines[:10] + [f"And {len(lines) - 10} more."] * (len(lines) > 10)),
            f"If you did not mean the change, restore the files. If you did, run `{sign_command(bench)}`.",
        )


def sign_command(bench: Path) -> str:
    """The command that signs this bench."""
    root = [] if bench.parent == Path("bench") else ["--bench-root", str(bench.parent)]
    return shlex.join(["codegenie", "sign", "--task-class", bench.name, *root])


def sign(bench: Path) -> tuple[list[Case], list[Path]]:
    """Write the digests. Returns the cases, and the files that had to change."""
    cases = load_cases(bench)
    written = [_sign_case(case) for case in cases if case.spec.case_digest != case.digest]
    index = {case.id: case.digest for case in cases}
    try:
        current = list(read_index(bench).items()) == list(index.items())
    except BenchInvalid:  # a merge conflict, say: everything in it is derived
        current = False
    return cases, written if current else [*written, _write_index(bench, index)]


def sign_one(bench: Path, case: Case) -> Case:
    """Sign a new case, without accepting edits to the others."""
    from filelock import FileLock

    _sign_case(case)
    # Cases may be added side by side, and each must find the others in the index.
    with FileLock(user_cache() / "signing.lock"):
        _write_index(bench, read_index(bench) | {case.id: case.digest})
    return case


def _write_index(bench: Path, index: dict[str, str]) -> Path:
    path = bench / "cases" / "digests.yaml"
    with replacing(path, 0o666) as file:
        file.write(yaml.safe_dump(index, sort_keys=True, allow_unicode=True, width=1000).encode())
    return path


def _sign_case(case: Case) -> Path:
    import tomlkit

    path = case.folder / "case.toml"
    before = path.read_bytes()
    document = tomlkit.parse(before.decode("utf-8-sig").replace("\r\n", "\n"))
    document["case_digest"] = case.digest
    text = document.as_string().replace("\n", "\r\n" if b"\r\n" in before else "\n")
    with replacing(path, path.stat().st_mode & 0o777) as file:
        file.write(text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"))
    return path
