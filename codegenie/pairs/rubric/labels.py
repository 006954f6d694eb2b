"""One side's labels, which the host resolves before the run, and the rules by which a finding matches."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from .sarif import Place, ScanFinding

Policy = Literal["silent", "matched"]
SideName = Literal["vulnerable", "fixed"]


class Span(BaseModel, frozen=True):
    """The lines of one definition, first and last included."""

    path: str
    first: int
    last: int

    def holds(self, place: Place) -> bool:
        """Whether a place starts in these lines. A place with no lines points at no function."""
        if place.path != self.path or not place.lines:
            return False
        return self.first <= place.lines[0] <= self.last


class Target(BaseModel, frozen=True):
    """An expected row, with its function resolved to `spans` on this side."""

    cwe: int
    function: str | None = None
    sink: str | None = None
    rule_ids: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def unresolved(self) -> bool:
        """Whether the row names a function that this side does not define."""
        return self.function is not None and not self.spans

    def places_inside(self, finding: ScanFinding) -> list[Place]:
        """Return the finding's places that start in the row's function."""
        return [place for place in finding.places if self._spans_holding(place)]

    def matches(self, finding: ScanFinding, files: Mapping[str, bytes]) -> bool:
        """Whether a finding reports this row's flaw.

        If the row names a function, the finding must lie in it, and match by rule id, CWE or sink.
        Otherwise the finding may lie anywhere, and must match by rule id or sink.
        """
        places = list(finding.places)
        if self.function:
            places = self.places_inside(finding)
        if not places:
            return False
        if finding.rule_ids.intersection(self.rule_ids):
            return True
        if self.function and self.cwe in finding.cwes:
            return True
        return any(self._covers_sink(place, files[place.path]) for place in places)

    def _spans_holding(self, place: Place) -> list[Span]:
        return [span for span in self.spans if span.holds(place)]

    def _covers_sink(self, place: Place, source: bytes) -> bool:
        """Whether a place's lines hold the sink. They are read from our copy: a snippet is only a claim."""
        if not self.sink or not place.lines:
            return False
        first, last = place.lines[0], place.lines[-1]
        spans = self._spans_holding(place)
        if spans:  # lines past the end of the function do not count
            last = min(last, max(span.last for span in spans))
        covered = source.split(b"\n")[first - 1 : last]
        return mentions(b"\n".join(covered), self.sink)


class SideLabels(BaseModel, frozen=True):
    """The content of a case's `expected/labels.json`."""

    side: SideName
    targets: tuple[Target, ...]
    min_recall: float = 1.0
    policy: Policy = "silent"
    parse_failed: tuple[str, ...] = ()
    language_unsupported: bool = False


def mentions(source: bytes, sink: str) -> bool:
    """Whether the source holds the sink as a whole name: `eval` is not in `literal_eval`."""
    pattern = re.escape(sink)
    if re.match(r"\w", sink):
        pattern = r"(?<![\w$])" + pattern
    if re.search(r"\w$", sink):
        pattern += r"(?![\w$])"
    return bool(re.search(pattern, source.decode(errors="replace")))
