"""From a folder of Harbor's tasks to the candidates of an import, and the bench that grades them."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from codegenie.benches.cases import MAX_CASES
from codegenie.benches.config import BenchConfig
from codegenie.benches.drafts import BenchDraft, CaseDraft, FailureModeDraft, RubricDraft
from codegenie.core.case import Limits
from codegenie.core.errors import CodegenieError
from codegenie.grading.validation import ANY_KEY
from codegenie.importing.harbor import places
from codegenie.importing.harbor.cases import draft_of
from codegenie.importing.harbor.older_format import read_older_task
from codegenie.importing.harbor.tasks import read_task
from codegenie.importing.provenance import licence_near, origin_of
from codegenie.importing.source import Candidate, Skip, Source, selected

_SIGNS_OF_A_TASK = ("task.toml", "task.yaml", "instruction.md")
_MAX_DEPTH = 4
_README = """\
# {name}

`codegenie import harbor` made these cases from tasks in the format of Harbor or Terminal-Bench.
A case's score is the reward of its task's own test script, and only a full reward passes.

- The tasks and their references are public, so a model may know them.
- A run needs `--allow-build`: each case builds its task's image, and adds the tools of its checks.
- The SUT is not root, has no network, and only its working folder is graded. Tasks whose files show
  that they need more were skipped. `import harbor --validate` also leaves out those whose reference fails.
"""
_CONFIG = BenchConfig(
    images_on_demand=True,
    input_from_image="if-any",
    keep=(".",),
    folders=places.FOLDERS,
    hidden_dir=places.HIDDEN_DIR,
    limits=Limits(disk_mb=4096),
)
_FAILURE_MODES = (
    FailureModeDraft("reward.short", "warn", "The test script gave less than the full reward."),
    FailureModeDraft("reward.missing", "warn", "The test script left no reward that can be read."),
    FailureModeDraft("reward.out_of_range", "warn", "A reward is above 1, so its scale is not known."),
    FailureModeDraft("check.failed", "warn", "The tests did not run to their end, or were tampered with."),
)


def read_source(folder: Path, name: str, globs: Sequence[str], licence: str | None) -> Source:
    """Find the tasks that `globs` select, for the bench `name`."""
    remedy = "Give a folder that has a task.toml or a task.yaml, or a folder of such folders."
    if not folder.is_dir():
        raise CodegenieError(f"{folder} is not a folder.", remedy)
    root = folder.resolve()
    if not _is_task(root):
        root = folder  # Messages then name each file as the user would.
    tasks = list(_task_folders(root))
    if not 0 < len(tasks) <= MAX_CASES:
        raise CodegenieError(
            f"{folder} holds {len(tasks):,} tasks, and a bench from 1 to {MAX_CASES:,}.", remedy
        )
    chosen = selected([task.name for task in tasks], globs)
    licence = licence or licence_near(folder.resolve(), "tasks")

    candidates = []
    first_folders: dict[str, Path] = {}
    for task in tasks:
        first = first_folders.setdefault(task.name, task)
        if task.name in chosen and first != task:
            candidates.append(Candidate.refused(str(task), f"{first} has the same name"))
        elif task.name in chosen:
            candidates.append(Candidate(task.name, partial(_draft, task, licence)))
    return Source(origin_of(folder.resolve()), licence, _bench(name), candidates)


def _is_task(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _SIGNS_OF_A_TASK)


def _task_folders(folder: Path, depth: int = 0) -> Iterator[Path]:
    """Yield the tasks at or below a folder. Harbor's own downloads lie a level deeper than a dataset's."""
    if _is_task(folder):
        yield folder
    elif depth < _MAX_DEPTH and (depth == 0 or not folder.is_symlink()):
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _task_folders(child, depth + 1)


def _draft(folder: Path, licence: str) -> CaseDraft:
    try:
        if (folder / "task.yaml").exists() and not (folder / "task.toml").exists():
            return draft_of(read_older_task(folder), licence)
        return draft_of(read_task(folder), licence)
    except OSError as cause:
        raise Skip(f"cannot read {cause.filename}: {cause.strerror}") from cause


def _bench(name: str) -> BenchDraft:
    source = Path(__file__).with_name("rubric.py").read_text(encoding="utf-8")
    rubric = RubricDraft(source, [ANY_KEY], _FAILURE_MODES)
    return BenchDraft(name=name, readme=_README.format(name=name), config=_CONFIG, rubric=rubric)
