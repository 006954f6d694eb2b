"""What a commit's message gives to a case: an instruction, and a name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from codegenie.authoring.split import Split
from codegenie.authoring.unfit import Unfit
from codegenie.benches.fairness.edits import is_prose, text_of
from codegenie.core.tree import Entry

_SHORTEST_QUOTE = 12  # in characters. A shorter line of code could be ordinary words.
_LONGEST_QUOTE = 100  # Of a longer line of code, this much of its start counts as a quote.
_TRAILER = re.compile(r"(?i)([\w-]+-by|change-id|cc|git-svn-id):|\(cherry picked from ")
_START_OF_DIFF = re.compile(r"^[ \t>]*(diff --git |--- \S.*\n[ \t>]*\+\+\+ |@@ -\d|```diff)", re.MULTILINE)


class _QuoteFinder:
    """Finds any of many lines of code in a text, in a time that does not grow with their number."""

    def __init__(self, code_lines: Iterable[str]) -> None:
        self._quotes = {line[:_LONGEST_QUOTE] for line in code_lines if len(line) >= _SHORTEST_QUOTE}
        self._lengths_by_start: dict[str, set[int]] = defaultdict(set)
        for quote in self._quotes:
            self._lengths_by_start[quote[:_SHORTEST_QUOTE]].add(len(quote))

    def finds_one_in(self, text: str) -> bool:
        for position in range(len(text)):
            start = text[position : position + _SHORTEST_QUOTE]
            for length in self._lengths_by_start.get(start, ()):
                if text[position : position + length] in self._quotes:
                    return True
        return False


def instruction_from(message: str, split: Split) -> str:
    """Return the message without its trailers, without lines that quote the fix, and cut at any diff."""
    quotes = _QuoteFinder(_added_code_lines(split))
    before_diff = _START_OF_DIFF.split(message, maxsplit=1)[0]
    kept = []
    for line in before_diff.splitlines():
        if not _TRAILER.match(line) and not quotes.finds_one_in(line):
            kept.append(line.rstrip())
    instruction = re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()
    if not instruction:
        problem = "The commit's message is empty, or only quotes the fix."
        raise Unfit("no-instruction", problem, "Describe the task with --instruction.")
    return instruction


def slug_from(message: str) -> str:
    """Return the first few words of the message's subject, for a folder's name."""
    subject = message.partition("\n")[0]
    words = re.findall(r"[a-z0-9]+", subject.lower())
    slug = "-".join(words[:5])[:50].strip("-")
    return slug or "fix"


def _added_code_lines(split: Split) -> set[str]:
    added: set[str] = set()
    for path, entry in split.solution.items():
        if is_prose(path):  # A changelog repeats the message, and gives nothing away.
            continue
        added |= _stripped_lines(entry) - _stripped_lines(split.input.get(path))
    return added


def _stripped_lines(entry: Entry | None) -> set[str]:
    return {line.strip() for line in text_of(entry).splitlines()}
