"""Finding which lines of two files match, with a bound on the work that any pair of files can cause.

The bound counts steps, not seconds, so that one answer gets one diff on every machine.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein, Opcodes

# A step compares one old line with one new line. A billion steps take up to a third of a second, during
# which no other thread of the host runs and no signal is heard.
MAX_STEPS_FOR_EXACT = 10**9
MAX_STEPS_FOR_BAND = 2 * 10**9
MAX_STEPS_IN_ALL = 2 * 10**10


class Match(NamedTuple):
    """A run of lines that both files have, with the index at which it starts in each."""

    old_start: int
    new_start: int
    length: int


class Edit(NamedTuple):
    """The old lines that are removed at one place, and the new lines that are added there."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class Aligner:
    """Compares the files of one answer, which share one budget of steps."""

    def __init__(self) -> None:
        self._steps_left = MAX_STEPS_IN_ALL

    def edits(self, old: Sequence[bytes], new: Sequence[bytes]) -> list[Edit] | None:
        """Return the edits that turn `old` into `new`, or None if finding them would take too long."""
        head = _common_start(old, new)
        tail = _common_start(old[head:][::-1], new[head:][::-1])
        old_end = len(old) - tail
        new_end = len(new) - tail
        matches = self._match(old[head:old_end], new[head:new_end])
        if matches is None:
            return None
        edits = []
        old_at = new_at = head
        for match in matches:
            edits.append(Edit(old_at, head + match.old_start, new_at, head + match.new_start))
            old_at = head + match.old_start + match.length
            new_at = head + match.new_start + match.length
        edits.append(Edit(old_at, old_end, new_at, new_end))
        return [edit for edit in edits if edit.old_end > edit.old_start or edit.new_end > edit.new_start]

    def _match(self, old: Sequence[bytes], new: Sequence[bytes]) -> list[Match] | None:
        if len(old) * len(new) <= MAX_STEPS_FOR_EXACT:
            return self._search(old, new)
        # A line that only one file has matches nothing, so the search can do without it.
        shared = set(old) & set(new)
        old_places = [place for place, line in enumerate(old) if line in shared]
        new_places = [place for place, line in enumerate(new) if line in shared]
        matches = self._search([old[place] for place in old_places], [new[place] for place in new_places])
        if matches is None:
            return None
        return [part for match in matches for part in _put_back(match, old_places, new_places)]

    def _search(self, old: Sequence[bytes], new: Sequence[bytes]) -> list[Match] | None:
        if not old or not new:
            return []
        steps = len(old) * len(new)
        is_exact = steps <= MAX_STEPS_FOR_EXACT
        if not is_exact:
            steps = 2 * MAX_STEPS_FOR_BAND  # the band is walked once for its width and once for its path
        if steps > self._steps_left:
            return None
        self._steps_left -= steps
        numbers: dict[bytes, int] = {}
        old_numbers = [numbers.setdefault(line, len(numbers)) for line in old]
        new_numbers = [numbers.setdefault(line, len(numbers)) for line in new]
        if is_exact:
            return _matches(Indel.opcodes(old_numbers, new_numbers))
        # Long files that differ in few places can be compared within a narrow band around the diagonal.
        most_edits = MAX_STEPS_FOR_BAND // max(len(old), len(new))
        distance = Levenshtein.distance(old_numbers, new_numbers, score_cutoff=most_edits)
        if distance > most_edits:
            return None
        return _matches(Levenshtein.opcodes(old_numbers, new_numbers, score_hint=distance))


def _common_start(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))


def _matches(opcodes: Opcodes) -> list[Match]:
    return [Match(block.a, block.b, block.size) for block in opcodes.as_matching_blocks() if block.size]


def _put_back(match: Match, old_places: Sequence[int], new_places: Sequence[int]) -> Iterator[Match]:
    """Split a match wherever a line that was left out of the search lies inside it."""
    old_lines = old_places[match.old_start : match.old_start + match.length]
    new_lines = new_places[match.new_start : match.new_start + match.length]
    old_start, new_start = old_lines[0], new_lines[0]
    length = 0
    for old_place, new_place in zip(old_lines, new_lines, strict=True):
        if old_place != old_start + length or new_place != new_start + length:
            yield Match(old_start, new_start, length)
            old_start, new_start = old_place, new_place
            length = 0
        length += 1
    yield Match(old_start, new_start, length)
