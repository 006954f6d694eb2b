"""Does input/ give away the fix, a hidden test or the project's history?"""

from collections.abc import Iterator
from pathlib import Path

from codegenie.audit.cheats.workspace import is_test
from codegenie.audit.findings import AuditFinding
from codegenie.benches.cases import Case
from codegenie.core.tree import Entry, below, printable

MAX_SEARCHED_BYTES = 2**20
_HISTORY = frozenset({".git", ".hg", ".svn", ".bzr", ".jj"})
_TELLING_LINE = 12  # characters; a shorter line could be in any file


def find_leaks(case: Case) -> Iterator[AuditFinding]:
    """Read the case's files. Nothing is run."""
    for folder in sorted({_history(path) for path in case.input} - {""}):
        yield _leak(case, folder, "is version history, which may hold the fix")
    secrets = {path: entry for path, entry in case.hidden.items() if is_test(Path(path))}
    secrets |= below(case.expected, "solution")
    # A file that the input holds at the same path is laid again to protect it, and is no secret.
    wanted = {
        path: (_lines(entry), _lines(entry) - _lines(case.input.get(path)))
        for path, entry in secrets.items()
        if entry != case.input.get(path)
    }
    for path, entry in case.input.items():
        lines = _lines(entry)
        patch = {line[1:].strip() for line in lines if line.startswith(b"+")}
        for secret, (whole, new) in wanted.items():
            telling = {line for line in new if len(line) >= _TELLING_LINE}
            if telling and path != secret and (whole <= lines or telling <= patch):
                what = "the hidden test" if secret in case.hidden else "the reference fix of"
                yield _leak(case, path, f"holds {what} {printable(secret)}")


def _history(path: str) -> str:
    parts = path.split("/")
    return next(("/".join(parts[: at + 1]) for at, part in enumerate(parts) if part in _HISTORY), "")


def _lines(entry: Entry | None) -> set[bytes]:
    if entry is None or entry.size > MAX_SEARCHED_BYTES:
        return set()
    return {line.strip() for line in entry.read().splitlines()} - {b""}


def _leak(case: Case, path: str, what: str) -> AuditFinding:
    remedy = "Remove it from input/, then run `codegenie sign`."
    return AuditFinding(case.id, "leak", None, f"input/{printable(path)} {what}", remedy)
