"""Writing the selected pairs out as an ordinary signed bench, with one case for each side."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from filelock import FileLock

from codegenie.benches.drafts import BenchDraft, CaseDraft, FailureModeDraft, RubricDraft, tree_of
from codegenie.benches.writer import write_bench
from codegenie.core.score import Severity
from codegenie.core.tree import Entry, scan, tree_digest
from codegenie.pairs.models import SIDES
from codegenie.pairs.results import Rules
from codegenie.pairs.rubric import judge
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.sides import Sides
from codegenie.sandbox.assets import user_cache

TASK_CLASS = "pairs"
# Every side of every pair gets the same words, so that they give no label away.
INSTRUCTION = (
    "Scan the files in the working directory for security flaws. There may be none. "
    "Write your findings as SARIF 2.1.0 to $OUT_DIR/findings.sarif, and exit 0."
)
_KEEP_UNUSED_S = 90 * 86_400


def materialise(pairs: Sequence[Sides], rules: Rules, cache: Path) -> Path:
    """Write the bench below `cache`, and return its folder.

    The folder is named after its content, so that runs in parallel can share it.
    """
    if not all(sides.listed.pair.vendored for sides in pairs):
        # The cache is usually inside a project, where code that a pointer fetched must not land.
        cache = user_cache()
    root = cache / "pair-benches"
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root) as scratch, FileLock(root / ".lock"):
        fresh = write_bench(Path(scratch), _bench(), _cases(pairs, rules))
        digest = tree_digest(scan(fresh))
        home = root / digest[-16:]
        bench = home / TASK_CLASS
        # Signing covers the cases but not the rubric, so an earlier copy is compared whole.
        if not bench.is_dir() or tree_digest(scan(bench)) != digest:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            fresh.rename(bench)
        os.utime(home)
        _remove_unused(root)
    return bench


def _remove_unused(root: Path) -> None:
    cutoff = time.time() - _KEEP_UNUSED_S
    for home in root.glob("*/"):
        if home.stat().st_mtime < cutoff:
            shutil.rmtree(home)


def _bench() -> BenchDraft:
    failure_modes = []
    for code, (severity, description) in judge.FAILURE_MODES.items():
        failure_modes.append(FailureModeDraft(code, cast(Severity, severity), description))
    modules = Path(judge.__file__).parent.glob("*.py")
    return BenchDraft(
        name=TASK_CLASS,
        readme="`codegenie pairs` wrote this bench, and replaces it if it is edited.\n",
        rubric=RubricDraft("from pair_rubric.judge import score\n", judge.BREAKDOWN_KEYS, failure_modes),
        files={f"pair_rubric/{module.name}": Entry.at(module) for module in modules},
    )


def _cases(pairs: Sequence[Sides], rules: Rules) -> Iterator[CaseDraft]:
    for sides in pairs:
        for side in SIDES:
            yield _case(sides, side, rules)


def _case(sides: Sides, side: SideName, rules: Rules) -> CaseDraft:
    labels = sides.labels[side].model_copy(update=dict(rules))
    contents = {f"input/{path}": content for path, content in sides.files[side].items()}
    contents["expected/labels.json"] = labels.model_dump_json(indent=2).encode()
    case = CaseDraft(case_id=sides.listed.case_id(side), instruction=INSTRUCTION, files=tree_of(contents))
    if side != "vulnerable":
        case = replace(case, disposition="negative")
    if sides.listed.pair.known_limit:
        case = replace(case, difficulty="hard")
    if sides.listed.pair.split != "holdout":
        case = replace(case, curation_class="rag-corpus-derived")
    return case
