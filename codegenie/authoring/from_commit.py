"""A case from a commit that fixed something and came with its tests."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from codegenie.authoring.case_toml import as_toml
from codegenie.authoring.command import check_command, read_pins
from codegenie.authoring.message import instruction_from, slug_from
from codegenie.authoring.outcomes import SortedTests
from codegenie.authoring.repository import read_commit, require_room
from codegenie.authoring.scaffold import add_case, free_case_id
from codegenie.authoring.split import Split, split_commit
from codegenie.authoring.trial import CHECK, Trial
from codegenie.benches.bench import read_bench, require
from codegenie.benches.cases import Case
from codegenie.benches.validation import validate
from codegenie.core.case import BenchCase
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.tree import Entry, below, printable
from codegenie.runner import Runner


@dataclass(frozen=True)
class Request:
    """What the author asks for."""

    repo: Path
    commit: str
    test_cmd: str
    case_id: str | None = None
    instruction: str | None = None
    test_paths: Sequence[str] = ()
    image: str | None = None
    wheels: Path | None = None
    timeout_s: float = 120
    repeats: int = 3


def case_from_commit(
    runner: Runner, bench: Path, request: Request, on_step: Callable[[str], None] = lambda step: None
) -> tuple[Case, SortedTests]:
    """Add the signed case to `bench`. Nothing is written unless its tests tell the commit from its parent."""
    reading = read_bench(bench)
    require(reading.config)
    require(reading.rubric)
    require(reading.image)
    with tempfile.NamedTemporaryFile(prefix="codegenie-") as pack:
        commit = read_commit(request.repo, request.commit, pack)
        split = split_commit(commit, request.test_paths)
        case_id = free_case_id(bench, request.case_id, slug_from(commit.message))
        fields = _fields(request, split, commit.message)
        fields = {"case_id": case_id, "task_class": bench.name} | fields | {"commit_sha": commit.sha}
        check, files = _check(request, split), _files(split)

        def draft(tests: SortedTests) -> Case:
            case = _unsaved(bench / "cases" / case_id, fields | _asking_for(check, tests), files)
            return reading.complete(case)

        draft(SortedTests())  # a bad option is reported before the engine is asked for
        for note in split.notes:
            warn("authoring.note", note)
        tests = Trial(runner.sandbox, draft, on_step).measure(request.repeats)
        toml = as_toml(fields | _asking_for(check, tests))
        return add_case(bench, case_id, files | {"case.toml": Entry.of(toml)}), tests


def _fields(request: Request, split: Split, message: str) -> dict[str, Any]:
    given = request.instruction
    optional = {
        "image": request.image,
        "wheels": request.wheels and read_pins(request.wheels),
        "solution_removes": _as_text(split.solution_removes),
    }
    return {
        "instruction": instruction_from(message, split) if given is None else given,
        "disposition": "positive",
        "difficulty": "medium",
        "source": "regression-converted",
        "curation_class": "held-out",
        "added_at": date.today(),
        "last_validated_at": date.today(),
        **{key: value for key, value in optional.items() if value},
    }


def _check(request: Request, split: Split) -> dict[str, Any]:
    return {
        "name": CHECK,
        "kind": "tests",
        "command": check_command(
            request.test_cmd, _as_text(split.removed_tests), wheels=bool(request.wheels)
        ),
        "required": True,
        "timeout_s": request.timeout_s,
        "protect": split.protect,
    }


def _asking_for(check: dict[str, Any], tests: SortedTests) -> dict[str, Any]:
    """The tables of case.toml. The metadata says why each test is listed, and decides nothing."""
    lists = {"ignore": tests.left_out, "expect": tests.fail_to_pass + tests.pass_to_pass}
    why = {kind: names for kind, names in asdict(tests).items() if names and kind != "pass_to_pass"}
    return {"metadata": why, "checks": [check | {key: names for key, names in lists.items() if names}]}


def _files(split: Split) -> dict[str, Entry]:
    parts = {"input": split.input, "expected/hidden": split.hidden, "expected/solution": split.solution}
    files = {f"{folder}/{path}": entry for folder, tree in parts.items() for path, entry in tree.items()}
    require_room(len(files) + 1, sum(entry.size for entry in files.values()))
    return files


def _unsaved(folder: Path, fields: dict[str, Any], files: dict[str, Entry]) -> Case:
    places = {"input_path": folder / "input", "expected_path": folder / "expected"}
    spec = validate(BenchCase, fields | places, "The new case", CodegenieError)
    expected = below(files, "expected")
    return Case(spec, folder, "", below(files, "input"), expected, below(expected, "hidden"))


def _as_text(paths: Sequence[str]) -> Sequence[str]:
    for path in paths:
        if printable(path) != path:
            problem = f"The commit deletes {printable(path)}, and case.toml can only name files in UTF-8."
            raise CodegenieError(problem, "Choose another commit.")
    return paths
