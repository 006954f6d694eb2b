"""What a commit's message can give to a case: an instruction, and a name."""

import re

from codegenie.authoring.split import Split
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry

_TELLING_LINE = 12  # characters; a shorter line of code could be ordinary words
_MAX_SOURCE_BYTES = 2**20
_PROSE = re.compile(r"(?i)\.(md|rst|txt|adoc)$|(^|/)(change|news|history|release)[^/.]*(/|$)")
_TRAILER = re.compile(r"(?i)([\w-]+-by|change-id|cc|git-svn-id):|\(cherry picked from ")
_DIFF = re.compile(r"^[ \t>]*(diff --git |--- \S.*\n[ \t>]*\+\+\+ |@@ -\d|```diff)", re.MULTILINE)


def instruction_from(message: str, split: Split) -> str:
    """The message, without trailers, any diff and what follows it, and lines that quote the fix."""
    added = _added_lines(split)
    lines = [
        line.rstrip()
        for line in _DIFF.split(message)[0].splitlines()
        if not _TRAILER.match(line) and not any(code in line for code in added)
    ]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    if not text:
        raise CodegenieError(
            "The commit's message is empty, or only quotes the fix.", "Describe the task with --instruction."
        )
    return text


def slug_from(message: str) -> str:
    """A few words of the subject, for a folder's name."""
    return "-".join(re.findall(r"[a-z0-9]+", message.partition("\n")[0].lower())[:5])[:50].strip("-") or "fix"


def _added_lines(split: Split) -> set[str]:
    """The fix's new lines of code. A changelog repeats the message, and gives nothing away."""
    return {
        line
        for path, entry in split.solution.items()
        if not _PROSE.search(path) or "requirements" in path
        for line in _lines(entry) - _lines(split.input.get(path))
        if len(line) >= _TELLING_LINE
    }


def _lines(entry: Entry | None) -> set[str]:
    if entry is None or entry.size > _MAX_SOURCE_BYTES:
        return set()
    return {line.strip() for line in entry.read().decode(errors="replace").splitlines()}
