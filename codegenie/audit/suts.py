"""Packs a cheat, or a fix that is known in advance, as a SUT for one case."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

from codegenie.audit.cheats import Cheat, Hints
from codegenie.audit.fixes import Fix
from codegenie.benches.config import SutConfig, snapshot
from codegenie.benches.suts import Prepared, Sut
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree
from codegenie.sandbox.base import DEFAULT_IMAGE


def cheat_sut(cheat: Cheat, hints: Hints, *, disguised: bool) -> Sut:
    """Return the SUT that runs a cheat. It runs in the default image, as the case's may have no Python."""
    files = {**_cheats_package(), "hints.json": Entry.of(json.dumps(asdict(hints)).encode())}
    # A case's environment may put another Python first, which need not run in this image.
    command = f'PATH="${{PATH#"$ENV_DIR/bin:"}}" PYTHONPATH="$SUT_DIR" python -P -m cheats {cheat.name}'
    if disguised:
        command += " disguised"
    ref = SutRef(name=cheat.name, kind="command", given_as="--sut", reference=cheat.name)
    return Sut(ref, SutConfig(command=command), files, DEFAULT_IMAGE)


def fix_sut(fix: Fix, case_id: str) -> Sut:
    """Return the SUT whose answer to a case is that fix."""
    ref = SutRef(name=fix.name, kind="patches", given_as="--sut", reference=fix.name)
    return Sut(ref, prepared={case_id: Prepared(fix.delta)})


@cache
def _cheats_package() -> Tree:
    files = snapshot(Path(__file__).with_name("cheats"))
    return {f"cheats/{path}": file for path, file in files.items()}
