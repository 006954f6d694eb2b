"""The trivial case: the SUT writes a file, one command check reads it, a rubric may score it."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import CODEGENIE, Usage, timed
from codegenie.benches.drafts import BenchDraft, CaseDraft, RubricDraft
from codegenie.benches.writer import write_bench
from codegenie.core.case import CommandCheck
from codegenie.core.tree import scan

CONCURRENCY = 4
SUT = "echo done > answer.txt"
CHECK = "grep -q done answer.txt"

_RUBRIC = """\
def score(case, output):
    passed = output["checks"]["read"]["passed"]
    return {"passed": passed, "score": float(passed)}
"""


def write(root: Path, files: dict[str, str]) -> None:
    """Write text files below `root`."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def run(cases: int, files: int = 1, file_bytes: int = 10, *, rubric: bool = True) -> Usage:
    """Time an uncached `codegenie run` of that many cases, each with that many files of input.

    Without `rubric`, the built-in rule scores them.
    """
    bench = BenchDraft(name="trivial", readme="The trivial case, many times.\n")
    if rubric:
        bench = replace(bench, rubric=RubricDraft(_RUBRIC))
    with tempfile.TemporaryDirectory() as scratch:
        write_bench(Path(scratch, "bench"), bench, _cases(cases, files, file_bytes))
        flags = ["--sut-cmd", SUT, "--concurrency", CONCURRENCY, "--no-cache", "--fail-under", 1]
        return timed([*CODEGENIE, "run", *flags], Path(scratch))


def _cases(cases: int, files: int, file_bytes: int) -> Iterator[CaseDraft]:
    check = CommandCheck(name="read", kind="command", command=CHECK)
    for case_number in range(cases):
        # The input waits on disk, since a child's peak memory would count what this process holds.
        with tempfile.TemporaryDirectory() as scratch:
            for number in range(files):
                text = os.urandom(file_bytes // 2).hex()
                write(Path(scratch), {f"input/d{number // 100}/f{number}": text})
            yield CaseDraft(
                case_id=f"c{case_number:04}",
                instruction="Write answer.txt.",
                files=scan(Path(scratch)),
                difficulty="easy",
                checks=[check],
            )
