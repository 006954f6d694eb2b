"""Reading the small text files that people write by hand, and writing files whole or not at all."""

import os
import re
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from codegenie.core.errors import CodegenieError

MAX_TEXT_BYTES = 4 * 2**20

# What pasting and merging leave in a file. A parser says only where it gave up.
_SLIPS = {
    r"^\s*```": "Remove the Markdown fence (```) on line {}.",
    r"^(<{7}|={7}|>{7})": "Resolve the merge conflict on line {}.",
    r"[\u00a0\u2007\u202f\u3000]": "Replace the no-break or wide space on line {} with a plain one.",
    r"[=:\[,] *[\u2018\u201c\u201e]": "Replace the curly quotes on line {} with straight ones.",
}


def read_text(path: Path, error: type[CodegenieError], max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read a UTF-8 file, with or without a BOM. Any trouble raises `error`."""
    try:
        if not path.is_file():
            raise error(f"{path} is missing, or is not a plain file.", "Create it: see docs/formats.md.")
        if path.stat().st_size > max_bytes:
            raise error(f"{path} is larger than {max_bytes // 2**20} MiB.", "Move the bulk elsewhere.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as cause:
        raise error(f"{path} is not UTF-8 text (byte {cause.start}).", "Save it as UTF-8.") from cause
    except OSError as cause:
        raise error(f"Cannot read {path}: {cause.strerror}.", "Make it readable.") from cause


def read_toml(path: Path, error: type[CodegenieError]) -> dict[str, Any]:
    """Parse a TOML file. Any trouble raises `error`."""
    return parse_toml(read_text(path, error), path, error)


def parse_toml(text: str, path: Path, error: type[CodegenieError]) -> dict[str, Any]:
    """Parse the text of the TOML file at `path`."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as cause:
        place = re.search(r"\(at line (\d+),", str(cause))
        slip = None
        if place:
            slip = slip_near(text, int(place[1]))
        raise error(f"{path} is not valid TOML: {cause}.", slip or "Correct its syntax.") from cause


def slip_near(text: str, line: int, reach: int = 1) -> str | None:
    """Return the remedy for a common slip in the `reach` lines that end where a parser gave up."""
    lines = list(enumerate(text.split("\n", line)[:line], start=1))
    for number, content in reversed(lines[-reach:]):
        for pattern, remedy in _SLIPS.items():
            if re.search(pattern, content):
                return remedy.format(number)
    return None


def open_privately(path: Path, mode: int = 0o600) -> BinaryIO:
    """Create a file that does not exist yet. By default only its owner can read it."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def flush_to_disk(path: str | Path) -> None:
    """Make a file's content, or the names in a folder, survive a crash of the machine."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, mode: int = 0o600, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Write a file that appears at `path` only once it is whole."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open_privately(draft, mode) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
        if durable:
            flush_to_disk(path.parent)
    except OSError as cause:
        if cause.filename in (None, str(draft)):
            cause.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
