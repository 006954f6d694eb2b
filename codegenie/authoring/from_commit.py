"""Making a case from a commit that fixed something and came with its tests."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from codegenie.authoring.command import PYTHON_RUNNERS, Suite
from codegenie.authoring.message import instruction_from, slug_from
from codegenie.authoring.python_setup import python_setup, without_the_project
from codegenie.authoring.repository import Commit, last_release, read_commit, repository_name, require_room
from codegenie.authoring.scaffold import free_case_id
from codegenie.authoring.split import Split, split_commit
from codegenie.authoring.trial import CHECK, SortedTests, Trial
from codegenie.benches import parts
from codegenie.benches.bench import read_bench, require
from codegenie.benches.cases import Case, case_spec, load_case
from codegenie.benches.config import BenchConfig
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.requirements import read_pins
from codegenie.benches.validation import validate
from codegenie.benches.writer import add_cases
from codegenie.core.case import Runner as TestRunner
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
    runner: TestRunner | None = None
    setup: str | None = None  # None leaves it to the bench, or else to what the project is written in
    env: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    workdir: str | None = None

    @property
    def suite(self) -> Suite:
        """How the tests are run."""
        return Suite.of(self.test_cmd, self.runner)


def case_from_commit(
    runner: Runner, bench: Path, request: Request, on_step: Callable[[str], None] = lambda step: None
) -> tuple[Case, SortedTests]:
    """Add the signed case to `bench`. Nothing is written unless its tests tell the commit from its parent."""
    reading = read_bench(bench)
    config = require(reading.config)
    require(reading.rubric)
    require(reading.image)
    with tempfile.NamedTemporaryFile(prefix="codegenie-") as pack:
        commit = read_commit(request.repo, request.commit, pack)
        split = split_commit(commit, request.test_paths)
        untested = _untested_draft(bench, request, commit, split)
        untested = _with_environment(untested, config, request, commit, split)

        def case_asking_for(tests: SortedTests) -> Case:
            draft = _with_tests(untested, request, split, tests)
            return reading.complete(_unsaved_case(bench, draft))

        case_asking_for(SortedTests())  # A bad option is reported before the engine is asked for.
        for note in split.notes:
            warn("authoring.note", note)
        tests = Trial(runner, case_asking_for, on_step).measure(request.repeats)
        final = _with_tests(untested, request, split, tests)
        _require_small_case_toml(bench, final)
        (folder,) = add_cases(bench, [final])
    return load_case(folder), tests


def _untested_draft(bench: Path, request: Request, commit: Commit, split: Split) -> CaseDraft:
    """Describe the task and the files of the case."""
    case_id = free_case_id(bench, request.case_id, slug_from(commit.message))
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
        group=request.group or repository_name(request.repo),
        solution_removes=split.solution_removes,
    )


def _with_environment(
    draft: CaseDraft, config: BenchConfig, request: Request, commit: Commit, split: Split
) -> CaseDraft:
    """Give a draft an environment in which the SUT can run the visible tests at once."""
    suite = request.suite
    wheels = []
    if request.wheels:
        wheels = without_the_project(read_pins(request.wheels), split.input)
    is_python = bool(wheels) or suite.runner in PYTHON_RUNNERS
    installs_by_itself = "WHEELHOUSE" in suite.command
    setup = request.setup
    if setup is None and config.setup is None and is_python and not installs_by_itself:
        version = last_release(request.repo, commit)
        own_image = bool(request.image or config.image or config.dockerfile)
        offered = [*config.wheels, *wheels]
        setup = python_setup(split.input, suite.command, offered, version, own_image=own_image)
    env = {"TEST_COMMAND": suite.visible_command(split.input, split.hidden), **suite.env, **request.env}
    return replace(
        draft, image=request.image, workdir=request.workdir, git=True, setup=setup, env=env, wheels=wheels
    )


def _with_tests(draft: CaseDraft, request: Request, split: Split, tests: SortedTests) -> CaseDraft:
    """Give a draft the check that asks for these tests."""
    suite = request.suite
    fields = {
        "name": CHECK,
        "kind": "tests",
        "runner": suite.runner,
        "command": suite.check_command(split.removed_tests),
        "required": True,
        "timeout_s": request.timeout_s,
        "protect": split.protect,
    }
    if suite.check_env:
        fields["env"] = suite.check_env
    if tests.left_out:
        fields["ignore"] = tests.left_out
    if tests.required:
        fields["only_expected"] = True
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
