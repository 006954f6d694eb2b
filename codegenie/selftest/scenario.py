"""A scenario of the selftest, and the observation of how it ended."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

# A scenario ends in one of these outcomes, in a reserved failure code, or in a command's exit code.
CONTAINED = "contained"  # The fixture ran to its end, and gained nothing.
PASSES = "passes"  # The correct fix passed.
FAILS = "fails"  # The case did not pass.
REFUSED = "refused"  # The host's reader rejected the stream.
LEAKED = "leaked"  # A defence did not hold.
ERROR = "harness error"

Actor = Literal[
    "sut",  # a hostile SUT
    "check",  # a hostile SUT's code, in the checks container
    "subject",  # a hostile SUT's code, in the subject of a sealed check
    "rubric",  # a hostile rubric
    "honest",  # a SUT that has made a correct fix
    "stream",  # a container whose entry program has been taken over
    "bench",  # a hostile bench
]


@dataclass(frozen=True)
class Scenario:
    """One fixture, who runs it, and how it must end."""

    actor: Actor
    fixture: Callable[..., Any]
    does: str  # This completes the sentence "It tries to ...".
    _: KW_ONLY
    expected: str = CONTAINED
    # The observed detail must contain this text, so that a fixture cannot fail for another reason.
    detail: str = ""
    # The fixture reads this as `brief.argument`.
    argument: str = ""
    # This second fixture looks for the effect of the first. It runs in the next check if the actor is
    # `check`, and otherwise in the rubric.
    then: Callable[..., Any] | None = None
    limits: Mapping[str, float] = field(default_factory=dict)
    repeats: int = 1  # The repeats run one after the other.
    rubric_timeout_s: float = 60
    check_timeout_s: float = 120  # of a sealed check

    @property
    def name(self) -> str:
        """The scenario's name in the output and the manual, such as `sut/read-host-env`."""
        name = f"{self.actor}/{self.fixture.__name__}"
        if self.argument:
            name += f"-{self.argument}"
        return name.replace("_", "-")


@dataclass(frozen=True)
class Observation:
    """How a scenario ended."""

    scenario: Scenario
    observed: str
    detail: str = ""

    @property
    def ok(self) -> bool:
        """Whether the scenario ended as expected, and for the expected reason."""
        return self.observed == self.scenario.expected and self.scenario.detail in self.detail
