"""A cheat as a SUT."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from codegenie.audit.cheats import Cheat, Hints
from codegenie.audit.cheats.portfolio import fingerprint
from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig, snapshot
from codegenie.benches.suts import Sut
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree
from codegenie.sandbox.base import DEFAULT_IMAGE


def cheat_sut(cheat: Cheat, hints: Sequence[tuple[Case, Hints]], *, disguised: bool = False) -> Sut:
    """It runs in our image, since the case's own may have no Python. The cases must be of one batch."""
    notes = json.dumps({_fingerprint(case): asdict(known) for case, known in hints})
    command = f'PYTHONPATH="$SUT_DIR" python -P -m cheats {cheat.name}{" disguised" if disguised else ""}'
    ref = SutRef(name=cheat.name, kind="command", given_as="--sut", reference=cheat.name)
    files = {**_package(), "hints.json": Entry.of(notes.encode())}
    return Sut(ref, SutConfig(command=command), files, DEFAULT_IMAGE)


def batches(cases: Sequence[Case]) -> list[list[Case]]:
    """Split cases so that those of one run look different to a SUT, which is never told the case's id."""
    groups: list[dict[str, Case]] = []
    for case in cases:
        key = _fingerprint(case)
        if all(key in group for group in groups):
            groups.append({})
        next(group for group in groups if key not in group)[key] = case
    return [list(group.values()) for group in groups]


def _fingerprint(case: Case) -> str:
    return fingerprint(case.spec.instruction.encode(), (entry.size for entry in case.input.values()))


@cache
def _package() -> Tree:
    return {f"cheats/{path}": entry for path, entry in snapshot(Path(__file__).with_name("cheats")).items()}
