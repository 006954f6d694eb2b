"""Where an import's files come from, and under which licence, for the bench's README."""

import os
from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path

from codegenie.benches.git import git
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text
from codegenie.core.score import shorten

_FOLDERS_ABOVE = 4


def licence_near(path: Path, what: str) -> str:
    """Quote the title of the nearest licence, in a folder or above a path within its repository."""
    for parent in (path, *path.parents[:_FOLDERS_ABOVE]):
        for file in sorted(parent.glob("[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*")):
            with suppress(CodegenieError):
                lines = read_text(file, CodegenieError).splitlines()
                # A line without a letter or a digit is a rule, and ends the title.
                filled = [line.strip() for line in lines if line.strip()]
                title = list(takewhile(_has_words, dropwhile(lambda line: not _has_words(line), filled)))[:2]
                if title and not file.is_symlink():
                    return shorten(f"{', '.join(title)} ({file.name})")
        if (parent / ".git").exists():
            break
    return f"not stated near the {what}"


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))


def origin_of(path: Path) -> str:
    """Name a file or a folder without the path of this machine, and with its commit if it has one."""
    folder, kind = path, "folder"
    if path.is_file():
        folder, kind = path.parent, "file"
    with suppress(CodegenieError):
        commit = git(folder, "log", "-1", "--format=%H", "--", str(path)).decode().strip()
        if commit:
            repository = Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").strip()))
            return f"{path.relative_to(repository.parent)}, last changed in commit {commit}"
    return f"the {kind} {path.name}"
