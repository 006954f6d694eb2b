"""Packs a cheat as a SUT.

A SUT is never told which case it runs on. So the cheat gets the hints for all the cases of its run,
and picks the right ones by a fingerprint of what it can see.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from codegenie.audit.cheats import Cheat, Hints
from codegenie.audit.cheats.portfolio import fingerprint, is_fingerprinted
from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig, snapshot
from codegenie.benches.suts import Sut
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree
from codegenie.sandbox.base import DEFAULT_IMAGE


def cheat_sut(cheat: Cheat, batch: Sequence[Case], hints: Mapping[str, Hints], *, disguised: bool) -> Sut:
    """Return the SUT that runs the cheat on one of the `batches`. `hints` are keyed by case id.

    The SUT runs in the default image, because the case's own image may have no Python.
    """
    hints_by_fingerprint = {_fingerprint(case): asdict(hints[case.id]) for case in batch}
    hints_file = Entry.of(json.dumps(hints_by_fingerprint).encode())
    files = {**_cheats_package(), "hints.json": hints_file}
    # A case's environment may put another Python first, which need not run in this image.
    command = f'PATH="${{PATH#"$ENV_DIR/bin:"}}" PYTHONPATH="$SUT_DIR" python -P -m cheats {cheat.name}'
    if disguised:
        command += " disguised"
    ref = SutRef(name=cheat.name, kind="command", given_as="--sut", reference=cheat.name)
    return Sut(ref, SutConfig(command=command), files, DEFAULT_IMAGE)


def batches(cases: Sequence[Case]) -> list[list[Case]]:
    """Split the cases into as few batches as possible, such that no two in a batch share a fingerprint."""
    result: list[list[Case]] = []
    times_seen: Counter[str] = Counter()
    for case in cases:
        key = _fingerprint(case)
        batch_number = times_seen[key]
        times_seen[key] += 1
        if batch_number == len(result):
            result.append([])
        result[batch_number].append(case)
    return result


def _fingerprint(case: Case) -> str:
    sizes = [file.size for path, file in case.input.items() if file.kind == "file" and is_fingerprinted(path)]
    return fingerprint(case.spec.instruction.encode(), sizes)


@cache
def _cheats_package() -> Tree:
    files = snapshot(Path(__file__).with_name("cheats"))
    return {f"cheats/{path}": file for path, file in files.items()}
