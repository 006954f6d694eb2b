"""JSON Lines on stdout."""

import json
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from codegenie.core.errors import CodegenieError

if TYPE_CHECKING:
    from codegenie.core.record import CaseResult


def emit(kind: str, fields: Mapping[str, object]) -> None:
    """Print one line. A reader that has gone, such as `head`, is no error."""
    try:
        print(json.dumps({"kind": kind, **fields}, default=str), flush=True)
    except BrokenPipeError:
        discard_stdout()
    except OSError as cause:
        discard_stdout()
        raise unwritable_stdout(cause) from cause


def discard_stdout() -> None:
    """Send all further output nowhere, so that what is still buffered cannot fail again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def unwritable_stdout(cause: OSError) -> CodegenieError:
    """Return the error for a stdout that takes nothing more."""
    return CodegenieError(
        f"Cannot write to stdout: {cause.strerror}.",
        "Send it elsewhere. `codegenie show` prints a run again.",
    )


class CaseLines:
    """Prints each case as soon as those before it are printed, so that two runs list them alike."""

    def __init__(self, case_ids: list[str]) -> None:
        self._waiting = case_ids[::-1]
        self._ready: dict[str, CaseResult] = {}

    def __call__(self, case: "CaseResult") -> None:
        self._ready[case.case_id] = case
        while self._waiting and self._waiting[-1] in self._ready:
            next_case = self._ready.pop(self._waiting.pop())
            emit("case", next_case.model_dump(mode="json"))
