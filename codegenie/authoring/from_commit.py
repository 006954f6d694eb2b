"""Making a case from a commit that fixed something and came with its tests."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from codegenie.authoring.command import check_command, read_pins
from codegenie.authoring.message import instruction_from, slug_from
from codegenie.authoring.repository import Commit, read_commit, require_room
from codegenie.authoring.scaffold import free_case_id
from codegenie.authoring.split import Split, split_commit
from codegenie.authoring.trial import CHECK, SortedTests, Trial
from codegenie.benches import parts
from codegenie.benches.bench import read_bench, require
from codegenie.benches.cases import Case, case_spec, load_case
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.validation import validate
from codegenie.benches.writer import add_cases
from codegenie.core.case import TestsCheck
from codegenie.core.errors import CodegenieError
from codegenie.core.files import MAX_TEXT_BYTES
from codegenie.core.log import warn
from codegenie.core.tree import Entry, printable
from codegenie.runner import Runner


@dataclass(frozen=True)
class Request:
    """The arguments of `case from-commit`."""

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
        untested = _untested_draft(bench, request, commit, split)

        def case_asking_for(tests: SortedTests) -> Case:
            draft = _with_tests(untested, request, split, tests)
            return reading.complete(_unsaved_case(bench, draft))

        case_asking_for(SortedTests())  # A bad option is reported before the engine is asked for.
        for note in split.notes:
            warn("authoring.note", note)
        tests = Trial(runner.sandbox, case_asking_for, on_step).measure(request.repeats)
        final = _with_tests(untested, request, split, tests)
        _require_small_case_toml(bench, final)
        (folder,) = add_cases(bench, [final])
    return load_case(folder), tests


def _untested_draft(bench: Path, request: Request, commit: Commit, split: Split) -> CaseDraft:
    """Describe all of the case but its check, which depends on how the tests turn out."""
    case_id = free_case_id(bench, request.case_id, slug_from(commit.message))
    wheels = []
    if request.wheels:
        wheels = read_pins(request.wheels)
    _require_utf8(split.solution_removes + split.removed_tests)
    instruction = request.instruction
    if instruction is None:
        instruction = instruction_from(commit.message, split)
    return CaseDraft(
        case_id=case_id,
        instruction=instruction,
        files=_case_files(split),
        source="regression-converted",
        commit_sha=commit.sha,
        image=request.image,
        wheels=wheels,
        solution_removes=split.solution_removes,
    )


def _with_tests(draft: CaseDraft, request: Request, split: Split, tests: SortedTests) -> CaseDraft:
    """Give a draft the check that asks for these tests."""
    fields = {
        "name": CHECK,
        "kind": "tests",
        "command": check_command(request.test_cmd, split.removed_tests, wheels=bool(request.wheels)),
        "required": True,
        "timeout_s": request.timeout_s,
        "protect": split.protect,
    }
    if tests.left_out:
        fields["ignore"] = tests.left_out
    if tests.required:
        fields["expect"] = tests.required
    check = validate(TestsCheck, fields, "The new case's check", CodegenieError)
    # The metadata tells a reader why each test is listed. It decides nothing.
    metadata = {kind: names for kind, names in asdict(tests).items() if names}
    metadata.pop("pass_to_pass", None)
    return replace(draft, metadata=metadata, checks=[check])


def _case_files(split: Split) -> dict[str, Entry]:
    trees = {
        "input": split.input,
        "expected/hidden": split.hidden,
        f"expected/{parts.FOLDER}": split.hidden_parts,
        "expected/solution": split.solution,
    }
    files = {}
    for folder, tree in trees.items():
        for path, entry in tree.items():
            files[f"{folder}/{path}"] = entry
    count = len(files) + 1  # with case.toml
    require_room(count, sum(entry.size for entry in files.values()))
    return files


def _unsaved_case(bench: Path, draft: CaseDraft) -> Case:
    folder = bench / "cases" / draft.case_id
    spec = case_spec(folder, draft.fields(bench.name), "The new case", CodegenieError)
    return Case.of(spec, folder, digest="", files=draft.files)


def _require_utf8(deleted_paths: Sequence[str]) -> None:
    for path in deleted_paths:
        if printable(path) != path:
            problem = f"The commit deletes {printable(path)}, and case.toml can only name files in UTF-8."
            raise CodegenieError(problem, "Choose another commit.")


def _require_small_case_toml(bench: Path, draft: CaseDraft) -> None:
    if len(draft.case_toml(bench.name)) > MAX_TEXT_BYTES:
        raise CodegenieError(
            f"The tests' names take more than the {MAX_TEXT_BYTES // 2**20} MiB that case.toml may hold.",
            "Narrow --test-cmd to the part of the suite that the commit is about.",
        )
