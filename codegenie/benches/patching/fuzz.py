"""Placing hunks in a file as `patch --forward --fuzz=5` does. Fuzz is outer context that is ignored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from codegenie.benches.patching.model import ADDED, CONTEXT, BadPatch, Hunk, lines_of

MAX_FUZZ = 5
MAX_SEARCHED_LINES = 10**9  # for one patch

_OTHER_LINE = "\0"
_STEPS_TO_READ_A_LINE = 50


class Effort:
    """Bounds the search for one patch. It counts lines and not seconds, so every machine decides alike."""

    def __init__(self) -> None:
        self._searched = 0

    def spend(self, lines: int) -> None:
        """Count lines that are about to be searched."""
        self._searched += lines
        if self._searched > MAX_SEARCHED_LINES:
            raise BadPatch("the patch does not apply exactly, and is too large to be placed with fuzz")


class _InTheFileAlready(Exception):
    """The first hunk fits better the other way round."""


@dataclass
class Placed:
    """A file after the hunks that fit. Hunks are numbered from 1."""

    content: bytes
    fuzz_by_hunk: dict[int, int] = field(default_factory=dict)  # of those that needed some
    misfits: list[int] = field(default_factory=list)


def apply_hunks(content: bytes, hunks: Sequence[Hunk], effort: Effort) -> Placed:
    """Apply each hunk that has a place in the file."""
    lines = lines_of(content)
    file = _File(lines, hunks, effort)
    placed = Placed(content)
    result: list[bytes] = []
    copied = 0  # the lines before this one are settled
    drift = 0  # how far the last hunk lay from where it said
    for number, hunk in enumerate(hunks, start=1):
        try:
            found = file.locate(hunk, drift, copied, is_first=number == 1)
        except _InTheFileAlready:
            return Placed(content, misfits=[1])
        if found is None or found[0] + _context_lengths(hunk)[0] < copied:
            placed.misfits.append(number)
            continue
        place, fuzz = found
        drift = place - hunk.start
        if fuzz:
            placed.fuzz_by_hunk[number] = fuzz
        copied = _write(hunk, place, lines, copied, result)
    result += lines[copied:]
    # A line that was the last one may now have others after it.
    ended = [line.removesuffix(b"\n") + b"\n" for line in result[:-1]]
    placed.content = b"".join(ended + result[-1:])
    return placed


def _write(hunk: Hunk, place: int, lines: Sequence[bytes], copied: int, result: list[bytes]) -> int:
    """Extend `result` to the hunk's last change, and return how many lines of the file that settles."""
    for mark, text in hunk.lines:
        if mark == CONTEXT:  # The file's own line stays, even where fuzz let the two differ.
            place += 1
            continue
        result += lines[copied:place]
        if mark == ADDED:
            result.append(text)
        else:
            place += 1
        copied = place
    return copied


class _File:
    """A file with one character for each line, so that a string search finds a run of lines."""

    def __init__(self, lines: Sequence[bytes], hunks: Sequence[Hunk], effort: Effort) -> None:
        effort.spend(len(lines) * _STEPS_TO_READ_A_LINE)
        self._effort = effort
        self._codes: dict[bytes, str] = {}
        for hunk in hunks:
            for _, text in hunk.lines:
                self._codes.setdefault(text, chr(len(self._codes) + 1))
        self._text = self._encoded(lines)
        self._backwards = self._text[::-1]  # `rfind` can take quadratic time

    def locate(self, hunk: Hunk, drift: int, copied: int, *, is_first: bool) -> tuple[int, int] | None:
        """Return a hunk's place, and the least fuzz with which it fits there."""
        for fuzz in range(min(MAX_FUZZ, max(_context_lengths(hunk))) + 1):
            place = self._place(hunk, fuzz, drift, copied)
            if place is not None:
                return place, fuzz
            if is_first and self._place(hunk.reversed(), fuzz, drift, copied) is not None:
                raise _InTheFileAlready
        return None

    def _place(self, hunk: Hunk, fuzz: int, drift: int, copied: int) -> int | None:
        wanted = self._encoded(hunk.old_lines())
        guess = hunk.start + drift
        if not wanted:
            return guess if guess >= copied else None
        # Less context on one side shows that the hunk touches that end of the file. Fuzz first evens it out.
        before, after = _context_lengths(hunk)
        ignored_before = fuzz + before - max(before, after)
        ignored_after = fuzz + after - max(before, after)
        if ignored_before < 0 and hunk.start == 0:
            fits = copied <= before and self._text.startswith(wanted[: len(wanted) - ignored_after])
            return 0 if fits else None
        ignored_before = max(0, ignored_before)
        if ignored_after < 0:
            place = len(self._text) - len(wanted)
            fits = place >= copied and self._text.endswith(wanted[ignored_before:])
            return place if fits else None
        core = wanted[ignored_before : len(wanted) - ignored_after]
        found = self._nearest(core, guess + ignored_before, copied + ignored_before)
        if found is None:
            return None
        return found - ignored_before

    def _nearest(self, wanted: str, guess: int, earliest: int) -> int | None:
        """Find the lines as near to `guess` as can be. Of two places that are as near, the later one wins."""
        guess = max(guess, 0)
        if self._text.startswith(wanted, guess):
            return guess
        self._effort.spend(len(self._text))
        places = []
        later = self._text.find(wanted, guess)
        if later >= 0:
            places.append(later)
        last_start = len(self._text) - len(wanted)
        from_the_end = self._backwards.find(wanted[::-1], max(0, last_start - guess))
        if from_the_end >= 0 and last_start - from_the_end >= earliest:
            places.append(last_start - from_the_end)
        return min(places, key=lambda place: abs(place - guess), default=None)

    def _encoded(self, lines: Sequence[bytes]) -> str:
        return "".join([self._codes.get(line, _OTHER_LINE) for line in lines])


def _context_lengths(hunk: Hunk) -> tuple[int, int]:
    """Count the lines of context before a hunk's first change, and after its last."""
    marks = [mark for mark, _ in hunk.lines]
    before = list(takewhile(CONTEXT.__eq__, marks))
    after = list(takewhile(CONTEXT.__eq__, reversed(marks)))
    return len(before), len(after)
