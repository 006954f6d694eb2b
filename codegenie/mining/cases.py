"""Making a case from a commit that fixed something and came with its tests."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegenie.authoring.command import Suite
from codegenie.authoring.message import instruction_from
from codegenie.authoring.repository import last_release, read_commit
from codegenie.authoring.split import Split, split_commit
from codegenie.authoring.trial import Asked, SortedTests, TestOutcomes, Trial
from codegenie.authoring.unfit import Unfit
from codegenie.benches.bench import BenchReading
from codegenie.benches.cases import Case, case_spec
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.fairness.edits import Edits
from codegenie.benches.fairness.needs import with_interface
from codegenie.benches.fairness.screen import required_interface
from codegenie.core.case import Check
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import below, overlay
from codegenie.grading import workspace
from codegenie.mining.drafts import Drafter, case_files, difficulty_of
from codegenie.mining.history import Logged, branch_of
from codegenie.mining.instructions import description_of, require_fair
from codegenie.mining.projects import RecipeFor
from codegenie.mining.recipes import Revision
from codegenie.mining.rewriting import Rewriter
from codegenie.mining.sealing import Sealer
from codegenie.mining.settings import Settings
from codegenie.runner import Runner
from codegenie.runner.trials import Trials

_TOUCHED_TIMEOUT_S = 300

OnStep = Callable[[str], None]


@dataclass(frozen=True)
class Order:
    """One commit to make a case of. Where a field is None, it follows from the commit.

    A commit that a person `chose` is tested in full, and is never refused for its instruction.
    """

    commit: Logged
    case_id: str
    chosen: bool = False
    instruction: str | None = None
    timeout_s: float | None = None
    repeats: int = 1
    workdir: str | None = None


@dataclass(frozen=True)
class Made:
    """A validated case that is not written yet. `notes` say where it differs from the commit."""

    draft: CaseDraft
    tests: SortedTests
    notes: tuple[str, ...]


@dataclass
class CaseMaker:
    """Makes cases of one repository's commits, for one bench. Threads may share it."""

    runner: Runner
    trials: Trials
    reading: BenchReading
    repo: Path
    group: str
    settings: Settings
    recipe_for: RecipeFor
    rewriter: Rewriter | None = None
    _suite_is_slow: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def making(self, order: Order, on_step: OnStep) -> Iterator[Made]:
        """Yield the case, whose files can be read until the block ends. Raises Unfit if there is none."""
        with tempfile.NamedTemporaryFile(prefix="codegenie-") as blobs:
            try:
                commit = read_commit(self.repo, order.commit.sha, blobs)
                split = split_commit(commit, self.settings.test_paths)
                draft = self._untested_draft(order, split)
            except Unfit:
                raise
            except CodegenieError as error:
                raise Unfit("unreadable", error.problem, error.remedy) from error
            edits = Edits(split.input, below(draft.files, "expected"))
            description = order.instruction
            if description is None:
                description = description_of(order.commit, branch_of(self.repo, order.commit), split, edits)
            if not (order.chosen or self.rewriter):
                require_fair(description, required_interface(edits, description))

            on_step("Working out its environment")
            after = workspace.apply(split.input, {**dict.fromkeys(split.solution_removes), **split.solution})
            version = last_release(self.repo, commit)
            revision = Revision(split.input, overlay(after, split.hidden), order.commit.committed, version)
            recipe = self.recipe_for(revision)
            suite = Suite.of(recipe.test_command, self.settings.runner)
            drafter = Drafter(replace(draft, instruction=description), split, recipe, suite)
            draft, tests = self._validated(order, drafter, on_step)
            yield Made(self._described(draft, order, split, edits), tests, split.notes)

    def _untested_draft(self, order: Order, split: Split) -> CaseDraft:
        return CaseDraft(
            case_id=order.case_id,
            instruction="",
            files=case_files(split),
            source="regression-converted",
            commit_sha=order.commit.sha,
            committed_at=order.commit.committed.date(),
            group=self.group,
            image=self.settings.image,
            workdir=order.workdir,
            limits=self.settings.limits,
            solution_removes=split.solution_removes,
            is_packed=not order.chosen,
        )

    def _validated(self, order: Order, drafter: Drafter, on_step: OnStep) -> tuple[CaseDraft, SortedTests]:
        trial = Trial(
            self.runner, lambda asked: unsaved_case(self.reading, drafter.asking_for(asked)), on_step
        )
        if order.timeout_s is None:
            asked = self._measured(trial, order, drafter)
        else:
            asked = trial.measure(Asked(order.timeout_s), order.repeats)
        sealed: list[Check] = []
        if self.settings.seal and self.runner.sandbox.isolation == "container":
            on_step("Trying a sealed check")
            sealer = Sealer(trial, self.trials, trial.ready(asked), drafter.suite)
            sealed += filter(None, [sealer.sealed_check(asked.tests.fail_to_pass)])
        return drafter.asking_for(asked, sealed), asked.tests

    def _measured(self, trial: Trial, order: Order, drafter: Drafter) -> Asked:
        """Start with the touched tests, which are quick. Go on to the whole suite, unless it is slow."""
        patience_s = self.settings.suite_timeout_s
        if order.chosen or drafter.touched_suite is None:
            return trial.measure(Asked(max(patience_s, _TOUCHED_TIMEOUT_S)), order.repeats, sets_timeout=True)
        earlier: list[TestOutcomes] = []
        if not self._suite_is_slow.is_set():
            if drafter.touches_only_test_modules:
                earlier.append(trial.screen(_TOUCHED_TIMEOUT_S))
            try:
                return trial.measure(Asked(patience_s), order.repeats, sets_timeout=True, earlier=earlier)
            except Unfit as unfit:
                if unfit.reason != "too-slow":
                    raise
                self._suite_is_slow.set()
        touched = Asked(_TOUCHED_TIMEOUT_S, only_touched=True)
        return trial.measure(touched, order.repeats, sets_timeout=True, earlier=earlier)

    def _described(self, draft: CaseDraft, order: Order, split: Split, edits: Edits) -> CaseDraft:
        """Give a draft its difficulty, and its final instruction. One that a person wrote stays as it is."""
        difficulty, basis = difficulty_of(edits)
        metadata = {"difficulty_from": basis, **draft.metadata}
        instruction = draft.instruction
        if order.instruction is None:
            if self.rewriter:
                instruction = instruction_from(self.rewriter.report_for(instruction, edits), split)
                metadata["instruction"] = f"model-written, by {self.rewriter.model}"
            needs = required_interface(edits, instruction)
            if not order.chosen:
                require_fair(instruction, needs)
            instruction = with_interface(instruction, needs)
        return replace(draft, instruction=instruction, difficulty=difficulty, metadata=metadata)


def unsaved_case(reading: BenchReading, draft: CaseDraft) -> Case:
    """Return a draft as the bench would run it, without writing a file."""
    bench = reading.folder
    folder = bench / "cases" / draft.case_id
    spec = case_spec(folder, draft.fields(bench.name), "The new case", CodegenieError)
    return reading.complete(Case.of(spec, folder, digest="", files=draft.files))
