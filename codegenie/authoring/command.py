"""Turning the author's test command and requirements into what a `tests` check needs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from codegenie.core.case import WHEEL_PIN
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text

# The wheels become the user's own packages, which stay importable whatever PYTHONPATH the command sets.
_INSTALL = (
    'python -I -m pip install --quiet --no-index --no-deps "$WHEELHOUSE"/*.whl'
    """ --target "$(python -I -c 'import site; print(site.getusersitepackages())')" || exit"""
)
# A module that cannot be imported, or -x in the project's settings, must not hide the other outcomes.
_KEEP_GOING = " --continue-on-collection-errors --maxfail=0"
# After a comment, a bare `--` or the end of a subshell, an added word would be no option of pytest.
_TAKES_NO_MORE_OPTIONS = re.compile(r"\s(#|--\s)|\)$")

_PYTEST = re.compile(r"(^|[\s/])py\.?test(\s|$)")
PYTHON_RUNNERS = ("pytest", "unittest")

_COMMENT = re.compile(r"(^|[ \t])#.*", re.MULTILINE)
_EXTRAS_OR_MARKER = re.compile(r"\[[^][]*\]|;.*?(?=\s--hash|$)")


def check_command(test_cmd: str, removed_tests: Sequence[str], *, wheels: bool) -> str:
    """Return the test command, after the steps that make the workspace what the commit's tests expect."""
    steps = []
    if removed_tests:
        steps.append(shlex.join(["rm", "-f", "--", *removed_tests]))
    if wheels and "WHEELHOUSE" not in test_cmd:
        steps.append(_INSTALL)
    steps.append(_with_pytest_options(test_cmd.strip()))
    return "\n".join(steps)


def _with_pytest_options(command: str) -> str:
    """Make a command that ends in pytest run every test and write a report. Leave any other as it is."""
    last_command = re.split(r"[;&|\n]", command)[-1]
    if not _PYTEST.search(last_command) or _TAKES_NO_MORE_OPTIONS.search(command):
        return command
    if not re.search(r"--junit-?xml", command):
        command += " --junitxml=$OUT_DIR/junit.xml"
    if _KEEP_GOING not in command:
        command += _KEEP_GOING
    return command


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
