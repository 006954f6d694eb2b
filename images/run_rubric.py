"""Calls a bench's rubric, inside the rubric container, and writes what it returned to a file."""

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LazyCase:
    """Stands in for a BenchCase, and becomes one only when more than a plain field is asked of it.

    Importing pydantic takes longer than everything else that a typical rubric does.
    """

    def __init__(self, fields: "dict[str, Any]") -> None:
        self._fields = fields
        vars(self).update({name: value for name, value in fields.items() if name in PLAIN_FIELDS})

    def __getattr__(self, name: str) -> "Any":
        if name in ("input_path", "expected_path"):
            from pathlib import Path

            return Path(self._fields[name])
        return getattr(_bench_case(self._fields), name)


PLAIN_FIELDS = {
    "case_id",
    "task_class",
    "instruction",
    "disposition",
    "difficulty",
    "curation_class",
    "metadata",
    "wheels",
}


def _bench_case(fields: "dict[str, Any]") -> "Any":
    from codegenie.eval import BenchCase

    return BenchCase.model_validate(fields)


def _as_json(value: "Any") -> "Any":
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "items"):
        return dict(value.items())
    raise TypeError(f"score() returned a {type(value).__name__}, where a BenchScore or a dict belongs")


def main(bench: str, job_file: str, result_file: str) -> None:
    """Grade one case. The workspace is never on `sys.path`: it is data."""
    import json

    with open(job_file, "rb") as file:
        fields, harness_output = marshal.load(file)
    sys.path.insert(0, bench)
    rubric = __import__("rubric")
    case = _bench_case(fields) if "codegenie.core.case" in sys.modules else LazyCase(fields)
    result = json.dumps(rubric.score(case, harness_output), default=_as_json)
    with open(result_file, "w", encoding="utf-8") as output:
        output.write(result)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a thread that the rubric left running must not hold up the result
