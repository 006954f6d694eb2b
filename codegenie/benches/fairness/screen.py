"""What an instruction must state, and what makes one doubtful."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from codegenie.benches.cases import Case
from codegenie.benches.fairness.edits import Edits, added_text
from codegenie.benches.fairness.names import needed_names
from codegenie.benches.fairness.needs import Need, description_in
from codegenie.benches.fairness.texts import needed_exceptions, needed_texts

FEWEST_WORDS = 7
_REFERENCE = re.compile(
    r"(?i)https?://\S+|(\b(fix(e[sd])?|close[sd]?|resolve[sd]?|see|refs?)\W+)?(#|issue\W*|pr\W*|gh-)\d+"
)
_CODE_WORD = re.compile(r"`+([^`\n]{3,80})`+|\b([A-Za-z_]\w*(?:[._]\w+)+|\w{3,}(?=\())")
_HOW = re.compile(
    r"(?i)\bby (using|calling|adding|moving|replacing|checking|switching|wrapping|passing|setting)\b"
    r"|\buse \S+ instead of\b|\breplace \S+ (with|by)\b|\b(the|this) fix\b"
)


@dataclass(frozen=True)
class Doubt:
    """A reason for a person to read a case."""

    code: Literal["unstated", "too-short", "explains-the-fix", "unread"]
    detail: str


def required_interface(edits: Edits, description: str) -> list[Need]:
    """Return what must be stated. A name needs its place and signature even where the description has it."""
    said = [*needed_texts(edits), *needed_exceptions(edits)]
    needs = [*needed_names(edits), *(need for need in said if not need.is_named_in(description))]
    return list({need.statement: need for need in reversed(needs)}.values())[::-1]


def word_count(description: str) -> int:
    """Count the words that tell a SUT something. It cannot follow a link or an issue's number."""
    return len(re.findall(r"\S*[^\W\d]\S*", _REFERENCE.sub("", description)))


def doubts_about(case: Case) -> list[Doubt]:
    """Return the doubts about a case from a commit or an advisory that is not yet `metadata.reviewed`."""
    if case.spec.input_from and case.spec.metadata.get("reviewed") is False:
        return [Doubt("unread", "it is an advisory's text, and nobody has read it beside the tests")]
    if case.spec.commit_sha is None or case.spec.metadata.get("reviewed") is True:
        return []
    return list(_doubts(case.spec.instruction, Edits(case.input, case.expected)))


def _doubts(instruction: str, edits: Edits) -> Iterator[Doubt]:
    for need in required_interface(edits, instruction):
        if not need.is_named_in(instruction):
            yield Doubt("unstated", f"the hidden tests need what it does not state: {need.statement[:-1]}")
    description = description_in(instruction)
    count = word_count(description)
    if count < FEWEST_WORDS:
        yield Doubt("too-short", f"it describes the task in only {count} words")
    giveaway = _giveaway(description, edits)
    if giveaway:
        yield Doubt("explains-the-fix", f"it may explain the fix, since it says {giveaway!r}")


def _giveaway(description: str, edits: Edits) -> str | None:
    """Return words that say how to fix it: a phrase of method, or new code that no test needs."""
    method = _HOW.search(description)
    if method:
        return method[0]
    fix = added_text(edits.code)
    known = "\n".join([*(edit.old for edit in edits.code), *(edit.new for edit in edits.tests)])
    for match in _CODE_WORD.finditer(description):
        code = match[1] or match[2]
        if code in fix and code not in known:
            return code
    return None
