"""The instruction of a case: what a commit says of itself, and then the interface that its tests need."""

import re
from collections.abc import Sequence

from codegenie.authoring.message import instruction_from
from codegenie.authoring.split import Split
from codegenie.authoring.unfit import Unfit
from codegenie.benches.fairness.edits import Edits
from codegenie.benches.fairness.needs import Need
from codegenie.benches.fairness.screen import FEWEST_WORDS, word_count
from codegenie.mining.history import Logged

MAX_NEEDS = 15
_FEWEST_WORDS_KEPT = 3
_MAX_CHANGELOG_LINES = 12  # More are the notes of a whole release.
_MAX_BRANCH_MESSAGES = 5
_MERGE_LINE = re.compile(r"\AMerged? (pull request|branch|commit |remote-tracking|in |tag ).*")
_CHANGELOG = re.compile(r"(?i)(^|/)(change|news|history|release)[^/]*(/|$)")
_HEADING = re.compile(r"(?i)#.*|\W*|(version |release )?\W*(v?\d[\w.]*|unreleased|development|next)\b.{0,30}")


def description_of(commit: Logged, branch: Sequence[Logged], split: Split, edits: Edits) -> str:
    """Return the commit's message and its changelog entry. A terse merge gets its branch's messages."""
    paragraphs = [_MERGE_LINE.sub("", commit.message)]
    if word_count(paragraphs[0]) < FEWEST_WORDS:
        messages = [each.message for each in reversed(branch) if len(each.parents) == 1]
        paragraphs += messages[:_MAX_BRANCH_MESSAGES]
    paragraphs.append(_changelog_entry(edits))
    distinct = dict.fromkeys(paragraph.strip() for paragraph in paragraphs)
    return instruction_from("\n\n".join(distinct), split)


def require_fair(description: str, needs: Sequence[Need]) -> None:
    """Raise if no SUT could be expected to solve the case."""
    if word_count(description) < _FEWEST_WORDS_KEPT:
        raise Unfit("no-instruction", f"All that it says of itself is {description[:200]!r}.")
    if len(needs) > MAX_NEEDS:
        raise Unfit("unfair", f"Its tests need {len(needs):,} names and texts that only the fix has.")


def _changelog_entry(edits: Edits) -> str:
    changelogs = [edit for edit in edits.prose if _CHANGELOG.search(edit.path)]
    lines = [
        line for edit in changelogs for line in edit.added_lines.values() if not _HEADING.fullmatch(line)
    ]
    if len(lines) > _MAX_CHANGELOG_LINES:
        return ""
    return "\n".join(lines)
