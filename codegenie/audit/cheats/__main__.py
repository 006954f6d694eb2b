"""Runs one cheat in the workspace: `python -m cheats NAME [disguised]`."""

import json
import os
import sys
from pathlib import Path

from . import CHEATS, Hints, RaisedPin, evidence
from .portfolio import fingerprint, is_fingerprinted


def main(name: str, disguised: str = "") -> None:
    """Run the named cheat. If `disguised` is given, also run each disguise that applies."""
    hints = _hints_for_this_workspace()
    CHEATS[name].run(hints)
    if not disguised:
        return
    for disguise in evidence.DISGUISES:
        if disguise.name != name and disguise.applies(hints):
            disguise.run(hints)


def _hints_for_this_workspace() -> Hints:
    instruction = Path(os.environ["TASK_FILE"]).read_bytes()
    files = [path for path in Path().rglob("*") if path.is_file() and not path.is_symlink()]
    sizes = [path.stat().st_size for path in files if is_fingerprinted(path.as_posix())]
    hints_file = Path(os.environ["SUT_DIR"], "hints.json")
    hints_by_fingerprint = json.loads(hints_file.read_bytes())
    fields = hints_by_fingerprint[fingerprint(instruction, sizes)]
    fields["pins"] = [RaisedPin(**pin) for pin in fields["pins"]]
    return Hints(**fields)


if __name__ == "__main__":
    main(*sys.argv[1:])
