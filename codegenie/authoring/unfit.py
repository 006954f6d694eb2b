"""Why a commit gives no case."""

from typing import Literal

from codegenie.core.errors import CodegenieError

Reason = Literal[
    "revert",
    "reformatting",
    "bulk",
    "copy",
    "unreadable",
    "no-instruction",
    "unfair",
    "dependencies",
    "setup",
    "tests-fail",
    "no-difference",
    "unsteady",
    "too-slow",
]


class Unfit(CodegenieError):
    """A commit gives no case. `cause` is a few words that other commits with the same trouble would share."""

    def __init__(self, reason: Reason, problem: str, remedy: str = "", cause: str = "") -> None:
        super().__init__(problem, remedy)
        self.reason = reason
        self.cause = cause
