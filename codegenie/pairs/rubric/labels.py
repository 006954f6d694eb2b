"""What the host works out about one side before the run, and how a finding is held against it."""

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
        """Whether a finding starts here. One that covers the whole file does not point at a function."""
        return place.path == self.path and bool(place.lines) and self.first <= place.lines[0] <= self.last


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

    def inside(self, finding: ScanFinding) -> list[Place]:
        """The finding's places that lie in the row's function."""
        return [place for place in finding.places if any(span.holds(place) for span in self.spans)]

    def matches(self, finding: ScanFinding, files: Mapping[str, bytes]) -> bool:
        """Inside a named function by rule id, sink or CWE; with no function, by rule id or sink."""
        places = self.inside(finding) if self.function else finding.places
        if not places:
            return False
        if finding.rule_ids.intersection(self.rule_ids) or (self.function and self.cwe in finding.cwes):
            return True
        return any(self._at_sink(place, files[place.path]) for place in places)

    def _at_sink(self, place: Place, source: bytes) -> bool:
        # The lines come from our copy of the file: a detector's own snippet is only a claim.
        if not self.sink or not place.lines:
            return False
        last = min(place.lines[-1], max((s.last for s in self.spans if s.holds(place)), default=len(source)))
        return mentions(b"\n".join(source.split(b"\n")[place.lines[0] - 1 : last]), self.sink)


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
    before = r"(?<![\w$])" if re.match(r"\w", sink) else ""
    after = r"(?![\w$])" if re.search(r"\w$", sink) else ""
    return re.search(before + re.escape(sink) + after, source.decode(errors="replace")) is not None
