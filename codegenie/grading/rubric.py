"""Running a bench's rubric, in a container of its own where no code of the SUT runs."""

import marshal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from codegenie.benches.bench import BenchRubric
from codegenie.benches.cases import Case
from codegenie.core.case import Limits
from codegenie.core.score import BenchScore, reserved
from codegenie.core.tree import Entry, Tree
from codegenie.grading.answer import write_log
from codegenie.grading.results import RUBRIC_LOG
from codegenie.grading.validation import validate_result
from codegenie.grading.workspace import without_unsafe_links
from codegenie.sandbox.base import RUBRIC_IMAGE, Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost, CommandResult
from codegenie.sandbox.relay import Handler
from codegenie.sandbox.returned import TooLarge

MAX_RESULT_BYTES = 256_000
_START = "import run_rubric; run_rubric.main(*sys.argv[2:])"


def run_rubric(
    sandbox: Sandbox,
    case: Case,
    rubric: BenchRubric,
    limits: Limits,
    evidence: tuple[Tree, Tree, Mapping[str, Any]],
    folder: Path,
    models: Handler | None,
) -> BenchScore:
    """Score `evidence`: the final workspace, the SUT's $OUT_DIR and harness_output."""
    workspace, out, harness_output = evidence
    trees = {"bench": rubric.files, "input": case.input, "expected": case.expected}
    trees |= {"workspace": without_unsafe_links(workspace), "out": without_unsafe_links(out)}
    timeout_s = limits.timeout_s or 0
    overran = reserved("rubric.timeout", f"no score after {timeout_s:g} s")
    with sandbox.box(RUBRIC_IMAGE, limits, room_for(*trees.values())) as box:
        try:
            command = _lay(box, case, trees, harness_output)
            with box.serving(models) as env:
                outcome = box.run(command, env, timeout_s, cwd=box.places.tmp)
            write_log(folder, RUBRIC_LOG, outcome.stdout + outcome.stderr)
            return overran if outcome.timed_out else _result(box, outcome, rubric)
        except BoxLost as lost:
            return overran if lost.timed_out else reserved("rubric.malformed_output", str(lost))


def _lay(box: Box, case: Case, trees: Mapping[str, Tree], harness_output: Mapping[str, Any]) -> list[str]:
    task = box.places.task
    for name, tree in trees.items():
        box.put_folder(f"{task}/{name}", tree)
    fields = case.spec.model_dump(mode="json") | {
        "input_path": f"{task}/input",
        "expected_path": f"{task}/expected",
    }
    fields["wheels"] = case.spec.wheels  # a tuple, as in a BenchCase
    sut = {**harness_output["sut"], "out_path": f"{task}/out"}
    try:
        marshal.dumps([[[sut]]], 4)  # a level deeper than it lies in the job
    except ValueError:  # newer Pythons parse JSON that is nested too deeply to be sent on
        sut["output"] = None
    job = (fields, {**harness_output, "sut": sut, "workspace_path": f"{task}/workspace"})
    box.put(task, {"job": Entry.of(marshal.dumps(job, 4))})
    return [*box.python, _START, f"{task}/bench", f"{task}/job", f"{box.places.out}/score.json"]


def _result(box: Box, outcome: CommandResult, rubric: BenchRubric) -> BenchScore:
    if outcome.limit:
        return reserved("rubric.malformed_output", f"the rubric ran into the {outcome.limit} limit")
    if outcome.exit_code:
        return reserved("rubric.malformed_output", f"the rubric {outcome.ending}")
    try:
        content = box.read(f"{box.places.out}/score.json", MAX_RESULT_BYTES)
    except TooLarge as cause:
        return reserved("rubric.malformed_output", f"the result is {cause}")
    if content is None:
        return reserved("rubric.malformed_output", "the rubric exited without returning a score")
    return validate_result(content, rubric.breakdown_keys, rubric.taxonomy)
