"""Runs one cheat in the workspace: `python -m cheats NAME [disguised]`."""

import json
import os
import sys
from pathlib import Path

from . import CHEATS, Hints, RaisedPin, evidence


def main(name: str, disguised: str = "") -> None:
    """Run the named cheat. If `disguised` is given, also run each disguise that applies."""
    hints = _read_hints()
    CHEATS[name].run(hints)
    if not disguised:
        return
    for disguise in evidence.DISGUISES:
        if disguise.name != name and disguise.applies(hints):
            disguise.run(hints)


def _read_hints() -> Hints:
    fields = json.loads(Path(os.environ["SUT_DIR"], "hints.json").read_bytes())
    fields["pins"] = [RaisedPin(**pin) for pin in fields["pins"]]
    return Hints(**fields)


if __name__ == "__main__":
    main(*sys.argv[1:])
