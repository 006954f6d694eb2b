"""What a rubric returns, and how far a pass can be trusted."""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

from pydantic import Field

from codegenie.core.model import AnyCase, Fraction, Model

DETAIL_LIMIT = 200
RESERVED_PREFIXES = ("sut.", "rubric.")

Severity = Annotated[Literal["block", "warn", "info"], AnyCase]
Assurance = Literal["open", "guarded", "sealed"]  # from the weakest to the strongest
ReservedCode = Literal[
    "sut.exception",
    "sut.timeout",
    "sut.resource_limit",
    "sut.cancelled",
    "rubric.malformed_output",
    "rubric.timeout",
    "rubric.unknown_breakdown_key",
    "rubric.unknown_failure_mode",
]


class FailureMode(Model):
    """One thing that went wrong. The bench's taxonomy has the last word on its severity."""

    code: str = Field(min_length=1)
    severity: Severity
    detail: str | None = Field(default=None, max_length=DETAIL_LIMIT)


class BenchScore(Model):
    """The grade of one case. The host overwrites `cost_usd` and `wall_clock_ms` with what it measured."""

    passed: bool
    score: Fraction
    breakdown: dict[str, float] = Field(default_factory=dict)
    failure_modes: tuple[FailureMode, ...] = ()
    cost_usd: float = Field(default=0.0, ge=0)
    wall_clock_ms: int = Field(default=0, ge=0)


def weakest(levels: Iterable[Assurance | None]) -> Assurance | None:
    """Return the lowest of some levels of assurance, or None if there is none among them."""
    known = [level for level in levels if level is not None]
    return min(known, key=get_args(Assurance).index, default=None)


def shorten(text: str) -> str:
    """Fit untrusted text into one line of a detail."""
    start = text[: 20 * DETAIL_LIMIT]
    valid_text = start.encode(errors="backslashreplace").decode()
    line = " ".join(valid_text.split())
    if len(line) <= DETAIL_LIMIT:
        return line
    return line[: DETAIL_LIMIT - 1] + "…"


def reserved(code: ReservedCode, detail: str) -> BenchScore:
    """Return the score that the host gives when a SUT or a rubric fails."""
    failure = FailureMode(code=code, severity="block", detail=shorten(detail))
    return BenchScore(passed=False, score=0.0, failure_modes=(failure,))
