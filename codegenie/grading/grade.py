"""Steps 2 and 3 of a case: from a stored answer to a score."""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from codegenie.core.score import RESERVED_PREFIXES, BenchScore, reserved, shorten
from codegenie.core.tree import Tree, printable
from codegenie.grading import diff, workspace
from codegenie.grading.answer import STDERR, STDOUT, Answer, read_log
from codegenie.grading.checks import run_checks
from codegenie.grading.job import Grade, GradeJob
from codegenie.grading.results import DIFF, CheckResult, as_plain, save_results
from codegenie.grading.rubric import run_rubric
from codegenie.sandbox.base import Sandbox
from codegenie.sandbox.relay import Handler

MAX_CLAIMS_BYTES = 2**20


def grade(sandbox: Sandbox, job: GradeJob, folder: Path, models: Handler | None = None) -> Grade:
    """Grade the answer in `folder`, and leave the diff and the logs beside it."""
    started, case, answer = time.monotonic(), job.case, Answer.load(folder)
    final = workspace.apply(case.input, answer.workspace)
    changes = workspace.changes(case.input, final)
    diff.write_diff(changes, folder / DIFF)
    if answer.failure_code:
        score = reserved(answer.failure_code, answer.failure_detail)
        return Grade(
            score=score, reason=_headline(score, {}), repeatable=answer.failure_code != "sut.timeout"
        )

    results = run_checks(sandbox, case, job.limits, final, changes)
    save_results(results, folder)
    vetoed = any(check.required and not results[check.name].passed for check in case.spec.checks)
    if vetoed and job.rubric.gateway:  # a judge costs money, and could not change the outcome
        score = BenchScore(passed=False, score=0.0)
    else:
        out = workspace.apply({}, answer.out)
        streams = {"stdout": read_log(folder, STDOUT), "stderr": read_log(folder, STDERR)}
        harness_output = {
            "changes": [{"path": printable(change.path), "status": change.status} for change in changes],
            "diff": diff.read_capped(folder / DIFF),
            "checks": as_plain(results),
            "sut": {"exit_code": answer.exit_code, **streams, "output": _claims(out)},
        }
        score = run_rubric(
            sandbox, case, job.rubric, job.rubric_limits, (final, out, harness_output), folder, models
        )

    facts: dict[str, object] = {"wall_clock_ms": int((time.monotonic() - started) * 1000)}
    score = score.model_copy(update=facts | ({"passed": False, "score": 0.0} if vetoed else {}))
    overran = any(result.timed_out for result in results.values())
    overran |= any(failure.code == "rubric.timeout" for failure in score.failure_modes)
    return Grade(score=score, reason=_headline(score, results), repeatable=not overran)


def _claims(out: Tree) -> object:
    entry = out.get("output.json")
    if not entry or entry.kind != "file" or entry.size > MAX_CLAIMS_BYTES:
        return None
    try:
        return json.loads(entry.read())
    except (ValueError, RecursionError):
        return None


def _headline(score: BenchScore, results: Mapping[str, CheckResult]) -> str | None:
    """Why a case did not pass: a reserved code, else the first failed check, else the rubric's word."""
    if score.passed:
        return None
    modes = [": ".join(filter(None, (mode.code, mode.detail))) for mode in score.failure_modes]
    checks = [f"check {name}: {result.reason}" for name, result in results.items() if not result.passed]
    reserved_modes = [mode for mode in modes if mode.startswith(RESERVED_PREFIXES)]
    return shorten([*reserved_modes, *checks, *modes, "the rubric did not pass it"][0])
