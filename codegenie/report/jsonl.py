"""JSON Lines on stdout."""

import json
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codegenie.core.record import CaseResult


def emit(kind: str, fields: Mapping[str, object]) -> None:
    """Print one line. A reader that has gone, such as `head`, does not stop a run from being chained."""
    try:
        print(json.dumps({"kind": kind, **fields}, default=str), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class CaseLines:
    """Prints each case as soon as those before it are printed, so that two runs list them alike."""

    def __init__(self, case_ids: list[str]) -> None:
        self._waiting = case_ids[::-1]
        self._ready: dict[str, CaseResult] = {}

    def __call__(self, case: "CaseResult") -> None:
        self._ready[case.case_id] = case
        while self._waiting and self._waiting[-1] in self._ready:
            emit("case", self._ready.pop(self._waiting.pop()).model_dump(mode="json"))
