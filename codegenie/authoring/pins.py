"""Reading the wheels that the author pinned in a requirements file."""

import re
import shlex
from pathlib import Path

from codegenie.core.case import WHEEL_PIN
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text

_COMMENT = re.compile(r"(^|[ \t])#.*", re.MULTILINE)
_EXTRAS_OR_MARKER = re.compile(r"\[[^][]*\]|;.*?(?=\s--hash|$)")


def read_pins(path: Path) -> list[str]:
    """Read the pins of a requirements file with hashes. Markers are dropped, so every wheel is offered."""
    without_comments = _COMMENT.sub("", read_text(path, CodegenieError))
    lines = without_comments.replace("\\\n", " ").splitlines()
    pins = []
    for line in lines:
        if not line.strip():
            continue
        words = _EXTRAS_OR_MARKER.sub("", line).split()
        pin = " ".join(words)
        if not WHEEL_PIN.fullmatch(pin):
            raise CodegenieError(
                f"{path}: {pin[:80]!r} is not of the form name==version --hash=sha256:<64 hex>.",
                f"Make such a file with `uv pip compile --generate-hashes {shlex.quote(str(path))}`.",
            )
        pins.append(pin)
    return pins
