"""Describing the case that a commit gives: its files, its labels, its environment and its checks."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from codegenie.authoring.command import Suite
from codegenie.authoring.repository import require_room
from codegenie.authoring.split import Split
from codegenie.authoring.trial import CHECK, Asked
from codegenie.authoring.unfit import Unfit
from codegenie.benches import parts
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.fairness.edits import Edits
from codegenie.benches.validation import validate
from codegenie.core.case import Check, CommandCheck, Difficulty, TestsCheck
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry, folders, printable
from codegenie.mining.recipes import Recipe
from codegenie.report.text import counted

_BUILD_TIMEOUT_S = 1800
PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_MOST_LINES: dict[Difficulty, int] = {"easy": 10, "medium": 60}


def case_files(split: Split) -> dict[str, Entry]:
    """Return the files of a case by their paths in its folder."""
    for path in split.solution_removes + split.removed_tests:
        if printable(path) != path:
            problem = f"The commit deletes {printable(path)}, and case.toml can only name files in UTF-8."
            raise Unfit("unreadable", problem, "Choose another commit.")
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


def difficulty_of(edits: Edits) -> tuple[Difficulty, str]:
    """Return a difficulty that follows from the size of the fix alone, and words that say so."""
    removals = [edit.undone for edit in edits.code]
    lines = sum(len(edit.added_lines) for edit in [*edits.code, *removals])
    basis = f"the size of the fix: {counted(lines, 'line')} in {counted(len(edits.code), 'file')}"
    return difficulty_by_size(lines), basis


def difficulty_by_size(changed_lines: int) -> Difficulty:
    """Return the difficulty of a fix of which nothing is known but its size."""
    for difficulty, most in _MOST_LINES.items():
        if changed_lines <= most:
            return difficulty
    return "hard"


def in_environment(draft: CaseDraft, recipe: Recipe, visible: Suite, checks: Sequence[Check]) -> CaseDraft:
    """Give a draft its environment and its checks. A build comes before those, and before the SUT's tests."""
    test_command = visible.command
    if recipe.build:
        test_command = f"{recipe.build} && {test_command}"
        build = CommandCheck(name="build", kind="command", command=recipe.build, timeout_s=_BUILD_TIMEOUT_S)
        checks = [build, *checks]
    return replace(
        draft,
        git=True,
        install=recipe.install,
        setup=recipe.setup,
        wheels=recipe.wheels,
        env={"TEST_COMMAND": test_command, **visible.env, **recipe.env},
        checks=checks,
    )


@dataclass(frozen=True)
class Drafter:
    """Completes the draft of one commit's case, which has no environment and no check yet."""

    draft: CaseDraft
    split: Split
    recipe: Recipe
    suite: Suite

    @cached_property
    def touched_suite(self) -> Suite | None:
        """The suite of only those files of tests that the commit changes, if there can be one."""
        touched = [path for path in self._changed_tests if PYTEST_FILE.search(path)]
        paths = {*self.split.input, *self.split.hidden}
        return self.suite.narrowed(touched, paths | folders(paths))

    @property
    def touches_only_test_modules(self) -> bool:
        """Otherwise the commit changes data or fixtures, which any other test may use."""
        return all(PYTEST_FILE.search(path) for path in self._changed_tests)

    def asking_for(self, asked: Asked, more_checks: Sequence[Check] = ()) -> CaseDraft:
        """Return the draft with an environment in which the SUT can run the visible tests at once."""
        visible = self._suite_for(asked).visible_command(self.split.input, self.split.hidden)
        draft = replace(self.draft, metadata={**self.draft.metadata, **self._notes_on(asked)})
        checks = [self._check_for(asked), *more_checks]
        return in_environment(draft, self.recipe, replace(self.suite, command=visible), checks)

    @property
    def _changed_tests(self) -> list[str]:
        return [path for path, entry in self.split.hidden.items() if entry.size]

    def _suite_for(self, asked: Asked) -> Suite:
        if asked.only_touched and self.touched_suite:
            return self.touched_suite
        return self.suite

    def _check_for(self, asked: Asked) -> TestsCheck:
        suite = self._suite_for(asked)
        fields = {
            "name": CHECK,
            "kind": "tests",
            "runner": suite.runner,
            "command": suite.check_command(self.split.removed_tests),
            "required": True,
            "timeout_s": asked.timeout_s,
            "protect": self.split.protect,
        }
        if suite.check_env:
            fields["env"] = suite.check_env
        if asked.tests.left_out:
            fields["ignore"] = asked.tests.left_out
        if asked.tests.required:
            fields["only_expected"] = True
            fields["expect"] = asked.tests.required
        return validate(TestsCheck, fields, "The new case's check", CodegenieError)

    def _notes_on(self, asked: Asked) -> dict[str, object]:
        """Tell a reader why each test is listed. That decides nothing, so a packed case only counts."""
        kinds = {kind: names for kind, names in asdict(asked.tests).items() if names}
        notes: dict[str, object] = {kind: names for kind, names in kinds.items() if kind != "pass_to_pass"}
        if self.draft.is_packed:
            notes = {kind: len(names) for kind, names in kinds.items()}
        if asked.only_touched:
            notes["suite"] = "only the files that the commit touches, since the whole is slow"
        return notes
