"""Reading the pins of a requirements file with hashes, as pip-compile and uv write it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from codegenie.core.case import WheelKeys
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text
from codegenie.core.pins import normal_pin

Keys = TypeVar("Keys", bound=WheelKeys)

_COMMENT = re.compile(r"(^|[ \t])#.*")
_RELEASE = re.compile(r"([\w.-]+) ?(?:\[[\w., -]*\])? ?== ?([\w.!+]+)", re.ASCII)
_HASH_OPTION = re.compile(r" --hash[= ]")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host")
# These options ask for what codegenie does anyway.
_IMPLIED_OPTIONS = ("--require-hashes", "--only-binary", "--prefer-binary", "--pre")
_COMPILE = "Write the file with `uv pip compile --generate-hashes` or `pip-compile --generate-hashes`."


def with_requirements(keys: Keys, toml: Path, error: type[CodegenieError]) -> Keys:
    """Add to `wheels` the pins of the file that the key `requirements` of `toml` names."""
    if keys.requirements is None:
        return keys
    path = toml.parent / keys.requirements
    remedy = f"Give the path of a plain file, from the folder of {toml.name}."
    if not path.is_file():
        raise error(f"{toml}: the requirements file {keys.requirements!r} is missing.", remedy)
    if path.resolve() != toml.parent.resolve() / keys.requirements:
        raise error(f"{toml}: the requirements file {keys.requirements!r} is behind a symlink.", remedy)
    wheels = dict.fromkeys([*keys.wheels, *read_pins(path, error)])
    return keys.model_copy(update={"wheels": tuple(wheels)})


def read_pins(path: Path, error: type[CodegenieError] = CodegenieError) -> list[str]:
    """Read a file's pins. Markers are kept. Extras are dropped, since what they add has pins of its own."""
    pins = []
    for number, line in _joined_lines(read_text(path, error)):
        if _option_of(line) in _IMPLIED_OPTIONS:
            continue
        try:
            pins.append(_pin_of(line))
        except CodegenieError as fault:
            raise error(f"{path}, line {number}: {fault.problem}", fault.remedy) from None
    return pins


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its continuations and without comments, after the number at which it starts."""
    words: list[str] = []
    start = 1
    for number, written in enumerate([*text.split("\n"), ""], start=1):
        line = _COMMENT.sub("", written).rstrip()
        if not words:
            start = number
        words += line.removesuffix("\\").split()
        if words and not line.endswith("\\"):
            yield start, " ".join(words)
            words = []


def _option_of(line: str) -> str:
    return line.partition(" ")[0].partition("=")[0]


def _pin_of(line: str) -> str:
    """Return the pin that a line holds. No error quotes a URL, which may hold a password."""
    if _option_of(line) in _INDEX_OPTIONS:
        raise CodegenieError(
            f"{_option_of(line)} is not allowed, since only the operator chooses where wheels come from.",
            "Remove the line (pip-compile has --no-emit-index-url), and set PIP_INDEX_URL for the run.",
        )
    requirement, *hashes = _HASH_OPTION.split(line)
    if "://" in requirement or "@" in requirement:
        raise CodegenieError(
            "a requirement cannot be a URL.", "Pin a released wheel, as name==version --hash=sha256:<64 hex>."
        )
    written_release, semicolon, marker = requirement.partition(";")
    release = _RELEASE.fullmatch(written_release.strip())
    if release is None:
        problem = f"{requirement[:80]!r} is not of the form name==version --hash=sha256:<64 hex>."
        raise CodegenieError(problem, _COMPILE)
    pinned = f"{release[1]}=={release[2]}"
    if not hashes:
        raise CodegenieError(f"{pinned[:80]} has no --hash.", _COMPILE)
    options = [f"--hash={each}" for each in hashes]
    try:
        return normal_pin(" ".join([pinned, semicolon, marker, *options]))
    except ValueError as cause:
        raise CodegenieError(f"the pin of {pinned[:80]} is malformed: {cause}.", _COMPILE) from None
