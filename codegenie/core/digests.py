"""The digests of plain data, and of a case's folder."""

import os
from datetime import date, time
from pathlib import Path
from typing import Any

import rfc8785

from codegenie.core.errors import BenchCaseLoadError
from codegenie.core.files import read_toml
from codegenie.core.tree import Entry, Tree, digest_of, scan, tree_digest

# Signing, and validating a case again, must not change its digest.
UNSIGNED_KEYS = frozenset({"case_digest", "added_at", "last_validated_at"})


def compute_case_dir_digest(case_dir: str | os.PathLike[str]) -> str:
    """Return `blake3:<hex>` for a case's folder. Comments and layout of its case.toml do not count."""
    folder = Path(case_dir)
    files = scan(folder, BenchCaseLoadError)
    return case_digest(folder, files, read_toml(folder / "case.toml", BenchCaseLoadError))


def case_digest(folder: Path, files: Tree, fields: dict[str, Any]) -> str:
    """Return the digest of a case, from a folder that has already been read."""
    signed_fields = {key: value for key, value in fields.items() if key not in UNSIGNED_KEYS}
    try:
        content = _canonical(signed_fields)
    except (rfc8785.CanonicalizationError, RecursionError) as cause:
        raise BenchCaseLoadError(
            f"{folder / 'case.toml'} holds a value that JSON cannot: {cause}.", "Write it as a string."
        ) from cause
    return tree_digest({**files, "case.toml": Entry.of(content)})


def value_digest(value: object) -> str:
    """Return the digest of plain data, whatever the order of its keys."""
    return digest_of(_canonical(value))


def _canonical(value: object) -> bytes:
    return rfc8785.dumps(_plain(value))


def _plain(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return value
