"""From the author's test command and requirements to what a `tests` check needs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from codegenie.core.case import WHEEL_PIN
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text
from codegenie.grading.guard_journal import starts_pytest

# As the user's own packages, which stay importable whatever PYTHONPATH the command sets.
_INSTALL = (
    'python -I -m pip install --quiet --no-index --no-deps "$WHEELHOUSE"/*.whl'
    """ --target "$(python -I -c 'import site; print(site.getusersitepackages())')" || exit"""
)


def check_command(test_cmd: str, removed_tests: Sequence[str], *, wheels: bool) -> str:
    """The test command, after the steps that make the workspace what the commit's tests expect."""
    steps = [shlex.join(["rm", "-f", "--", *removed_tests])] if removed_tests else []
    if wheels and "WHEELHOUSE" not in test_cmd:
        steps.append(_INSTALL)
    return "\n".join([*steps, _reporting(test_cmd.strip())])


def _reporting(command: str) -> str:
    if not starts_pytest(re.split(r"[;&|\n]", command)[-1]) or re.search(r"\s(#|--\s)|\)$", command):
        return command
    if not re.search(r"--junit-?xml", command):
        command += " --junitxml=$OUT_DIR/junit.xml"
    # A module that cannot be imported, or -x in the project's settings, must not hide the other outcomes.
    keep_going = " --continue-on-collection-errors --maxfail=0"
    return command if keep_going in command else command + keep_going


def read_pins(path: Path) -> list[str]:
    """The pins of a requirements file with hashes. Markers are dropped: every wheel is offered."""
    text = re.sub(r"(?m)(^|[ \t])#.*", "", read_text(path, CodegenieError)).replace("\\\n", " ")
    pins = []
    for line in filter(str.strip, text.splitlines()):
        pin = " ".join(re.sub(r"\[[^]]*\]|;.*?(?=\s--hash|$)", "", line).split())
        if not WHEEL_PIN.fullmatch(pin):
            raise CodegenieError(
                f"{path}: {pin[:80]!r} is not of the form name==version --hash=sha256:<64 hex>.",
                f"Make such a file with `uv pip compile --generate-hashes {shlex.quote(str(path))}`.",
            )
        pins.append(pin)
    return pins
