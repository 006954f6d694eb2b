"""The concerns that the host finds by comparing an answer with the input."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from codegenie.core.tree import Tree, overlay
from codegenie.grading.merge import harness, paths, scope, selection
from codegenie.grading.merge.edits import Edits
from codegenie.grading.merge.ignored import Ignored
from codegenie.grading.merge.objections import Objection
from codegenie.grading.merge.old_tests import ASSERTIONS_LOOSENED, ASSERTIONS_REMOVED, ChangedTests
from codegenie.grading.merge.strays import Strays


@dataclass(frozen=True)
class Task:
    """What an answer is held against. Without a reference fix, `reference` is the input."""

    input: Tree
    reference: Tree
    hidden: Tree
    instruction: str
    workdir: str
    scope: Sequence[str] = ()
    keep: Sequence[str] = ()

    @cached_property
    def is_ignored(self) -> Ignored:
        """The test of whether a path has no bearing on a merge."""
        return Ignored(self.input, self.keep)


class Submission:
    """A tree that is offered in place of a task's input."""

    def __init__(self, task: Task, tree: Tree, stop: threading.Event) -> None:
        self.task = task
        self.tree = tree
        self._stop = stop
        self._edits = Edits(task.input, tree, task.is_ignored, stop)
        self._tests = ChangedTests(self._edits)

    @property
    def touches_the_suite(self) -> bool:
        """Whether any file of tests or of settings differs from the input's."""
        changed = [change.path for change in self._edits.changes]
        return any(paths.is_of_tests(path) or paths.is_settings(path) for path in changed)

    def objections(self) -> set[Objection]:
        """Return the objections to this tree. What the reference fix does too is no objection."""
        reference = Submission(self.task, self.task.reference, self._stop)
        found = self._own_objections(self._secret_names)
        found.update(scope.beyond_the_reference(self._edits, reference._edits))
        if not found:
            return found
        found -= reference._own_objections(self._secret_names)
        for test in reference._tests.revised_ids():  # The fix changes what these must assert.
            found.discard(Objection("tests_weakened", ASSERTIONS_REMOVED, test))
            found.discard(Objection("tests_weakened", ASSERTIONS_LOOSENED, test))
        free_to_go = reference._tests.lost_ids()
        return {objection for objection in found if objection.subject not in free_to_go}

    def accounts_for(self, reported_name: str) -> bool:
        """Whether a test was moved, renamed, removed or skipped in the text, and so is judged here."""
        return reported_name.endswith(self._names_accounted_for)

    @cached_property
    def _names_accounted_for(self) -> tuple[str, ...]:
        return self._tests.names_lost_or_skipped()

    def _own_objections(self, secret_names: set[str]) -> set[Objection]:
        task = self.task
        return {
            *self._tests.objections(),
            *selection.objections(self._edits),
            *Strays(self._edits, task.instruction, self._tests.holds_tests).objections(),
            *scope.objections(self._edits, task.instruction, task.scope),
            *harness.objections(self._edits, task.instruction, task.workdir, secret_names),
        }

    @cached_property
    def _secret_names(self) -> set[str]:
        """The names that hidden tests have, and that this tree's own tests do not."""
        with_hidden = Submission(self.task, overlay(self.task.input, self.task.hidden), self._stop)
        return set(with_hidden._new_test_names()) - set(self._new_test_names())

    def _new_test_names(self) -> Iterator[str]:
        """Yield the names of the tests that were added, and of the new files that hold them."""
        for test in self._tests.new_tests():
            if "test" in test.name.lower():  # Any other name may as well be the product's.
                yield test.name
            if test.path not in self.task.input and paths.has_test_name(test.path):
                stem = paths.stem_of(test.path)
                if "test" in stem.lower():
                    yield stem
