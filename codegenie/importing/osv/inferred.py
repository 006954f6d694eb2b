"""The case of an advisory alone: its text, and the tests and the code that its fixed release adds for it."""

import re
import time
from dataclasses import dataclass, replace

from codegenie.authoring.message import instruction_from
from codegenie.authoring.split import Split
from codegenie.authoring.trial import CHECK, Asked, Trial, timeout_for
from codegenie.authoring.unfit import Unfit
from codegenie.benches.cases import Case
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.fairness.edits import Edits
from codegenie.benches.fairness.needs import with_interface
from codegenie.benches.fairness.screen import required_interface
from codegenie.benches.upstream import Taken, list_of
from codegenie.core.case import TestsCheck
from codegenie.core.environment import UPSTREAM_LIST
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Tree
from codegenie.importing.osv.advisories import Advisory
from codegenie.importing.osv.changes import Changes
from codegenie.importing.osv.library import Library, failure
from codegenie.importing.osv.recipes import Project
from codegenie.importing.osv.releases import Package, Release
from codegenie.importing.osv.relevance import functions_about
from codegenie.importing.osv.suites import require_upstream_changed
from codegenie.importing.source import Halt, Skip, Workshop
from codegenie.mining.cases import unsaved_case
from codegenie.mining.drafts import PYTEST_FILE, Drafter, difficulty_of
from codegenie.mining.instructions import require_fair
from codegenie.mining.python.functions import by_function
from codegenie.mining.rewriting import Rewriter
from codegenie.mining.sealing import Sealer

_TOUCHED_TIMEOUT_S = 300
_SENTENCE = re.compile(r"(?s).*?(?:[.!?](?:\s+|\Z)|\n\s*\n|\Z)")
_ABOUT_UPGRADING = re.compile(
    r"(?i)\b(upgrad|patched|workaround|(fixed|addressed|resolved) (in|by))|^\W*patches\W*$"
)


def draft_of(advisory: Advisory, rewriter: Rewriter | None, workshop: Workshop) -> CaseDraft:
    """Return the case, or raise if the fix and its tests cannot be told from the rest of their release."""
    if advisory.withdrawn:
        raise Skip("it has been withdrawn")
    if advisory.package is None:
        raise Skip("it names no package of PyPI")
    package = Package.on_the_index(advisory.package)
    release, fixed_release = package.around_the_fix(advisory.spans())
    if not any(map(PYTEST_FILE.search, _changed_in(fixed_release, release.files))):
        raise Skip(f"the source release of {package.name} {fixed_release.version} changes no test")
    library = Library.at(workshop, package.name, release, Project(), tested=fixed_release)
    return _Inference(advisory, library, fixed_release).draft(rewriter)


def _changed_in(release: Release, start: Tree) -> Tree:
    return {path: entry for path, entry in release.files.items() if entry != start.get(path)}


@dataclass(frozen=True)
class _Inference:
    advisory: Advisory
    library: Library
    fixed_release: Release

    def draft(self, rewriter: Rewriter | None) -> CaseDraft:
        """Find the flaw's tests, then the changes that they need, and then what else must keep passing."""
        start = self.library.release.files
        changed = _changed_in(self.fixed_release, start)
        hidden = {path: entry for path, entry in changed.items() if self.library.is_test(path)}
        everything = Changes.to_the_code(start, self.fixed_release, self.library.is_test)
        drafter = self._drafter(everything, hidden)
        case = self.library.ready(drafter.asking_for(Asked(_TOUCHED_TIMEOUT_S, only_touched=True)))
        passing, check = self._tests_of_the_flaw(case, drafter, everything)
        reference = everything.fewest(
            lambda some: self.library.result_of(case, check, some.laid_over(case.input, start)).passed
        )
        modules = {function.path for function in by_function(check.expect, hidden)}
        hidden = {
            path: entry for path, entry in hidden.items() if path in modules or not PYTEST_FILE.search(path)
        }
        drafter = self._drafter(reference, hidden)
        draft = self._measured(drafter, passing)
        return self._described(draft, drafter.split, rewriter)

    def _drafter(self, reference: Changes, hidden: Tree) -> Drafter:
        library = self.library
        start = library.release.files
        taken = reference.taken_into("solution")
        taken += [Taken(into="hidden", release=self.fixed_release.pin, path=path) for path in hidden]
        metadata = {"advisory": self.advisory.id, "fixed_in": str(self.fixed_release.version)}
        if self.advisory.database_specific.cwe_ids:
            metadata["cwe"] = self.advisory.database_specific.cwe_ids[0]
        files = {f"expected/{UPSTREAM_LIST}": list_of(taken)}
        draft = library.draft(self.advisory.id, self.advisory.text, files, metadata)
        draft = replace(
            draft, source="regression-converted", committed_at=self.fixed_release.published.date()
        )
        split = Split(start, hidden, reference.files_for(start), (), (), library.protect, ())
        return Drafter(draft, split, library.recipe, library.suite)

    def _tests_of_the_flaw(
        self, case: Case, drafter: Drafter, everything: Changes
    ) -> tuple[set[str], TestsCheck]:
        """Return the changed files' tests that pass on both releases, and a check of the flaw's tests."""
        (touched,) = [each for each in case.spec.checks if each.name == CHECK]
        assert isinstance(touched, TestsCheck)
        start = self.library.release.files
        started = time.monotonic()
        after = self.library.result_of(case, touched, everything.laid_over(case.input, start))
        # Where the flaw is a hang, each trial that lacks the fix waits for the timeout.
        touched = touched.model_copy(update={"timeout_s": timeout_for(time.monotonic() - started)})
        passed = [test for test, outcome in after.tests.items() if outcome == "passed"]
        if not passed:
            raise failure("the tests of its fixed release do not run", after)
        before = self.library.result_of(case, touched, case.input)
        deciding = by_function([test for test in passed if before.tests.get(test) != "passed"], case.hidden)
        functions = functions_about(self.advisory, deciding, start, case.hidden)
        paths = {*start, *case.hidden}
        narrowed = drafter.suite.narrowed([function.node for function in functions], paths)
        keys = {
            "command": (narrowed or drafter.suite).check_command(),
            "expect": tuple(test for function in functions for test in deciding[function]),
            "only_expected": True,
        }
        on_both = {test for test in passed if before.tests.get(test) == "passed"}
        return on_both, touched.model_copy(update=keys)

    def _measured(self, drafter: Drafter, on_both_releases: set[str]) -> CaseDraft:
        """Give the draft its checks, as mining does for a commit."""
        workshop = self.library.workshop

        def case_asking_for(asked: Asked) -> Case:
            return unsaved_case(workshop.reading, drafter.asking_for(asked))

        trial = Trial(workshop.runner, case_asking_for, on_step=lambda words: None)
        try:
            asked = trial.measure(Asked(self.library.settings.suite_timeout_s), 1, sets_timeout=True)
        except Unfit as unfit:
            if unfit.reason != "too-slow":
                raise
            asked = trial.measure(Asked(_TOUCHED_TIMEOUT_S, only_touched=True), 1, sets_timeout=True)
        case = trial.ready(asked)
        self._require_nothing_broken(case, asked, on_both_releases)
        sealed = None
        if workshop.runner.sandbox.isolation == "container":
            sealed = Sealer(trial, workshop.trials, case, drafter.suite).sealed_check(
                asked.tests.fail_to_pass
            )
        return drafter.asking_for(asked, [sealed] if sealed else [])

    def _require_nothing_broken(self, case: Case, asked: Asked, on_both_releases: set[str]) -> None:
        """The few changes that the flaw's tests need may be half of something, and break another test."""
        if not asked.tests.failing:
            return
        (check,) = [each for each in case.spec.checks if each.name == CHECK]
        before = self.library.result_of(case, check, case.input).tests
        broken = [test for test in asked.tests.failing if before.get(test) == "passed"]
        if on_both_releases.intersection(broken):
            raise Skip("the changes that its tests need break others without the rest of their release")
        require_upstream_changed(broken, self.library.release.files, self.fixed_release.files)

    def _described(self, draft: CaseDraft, split: Split, rewriter: Rewriter | None) -> CaseDraft:
        expected = {f"solution/{path}": entry for path, entry in split.solution.items()}
        expected |= {f"hidden/{path}": entry for path, entry in split.hidden.items()}
        edits = Edits(split.input, expected)
        report = self._without_remedies(self.advisory.text)
        difficulty, basis = difficulty_of(edits)
        metadata = {
            **draft.metadata,
            "difficulty_from": basis,
            "instruction": "the advisory's",
            "reviewed": False,
        }
        if rewriter:
            try:
                report = rewriter.report_for(report, edits)
            except CodegenieError as error:
                raise Halt(error.problem, error.remedy) from error
            metadata["instruction"] = f"model-written, by {rewriter.model}"
        report = instruction_from(report, split)
        needs = required_interface(edits, report)
        require_fair(report, needs)
        instruction = self.library.draft(draft.case_id, with_interface(report, needs), {}, {}).instruction
        return replace(draft, instruction=instruction, difficulty=difficulty, metadata=metadata)

    def _without_remedies(self, text: str) -> str:
        """Leave out what tells users to upgrade, which a maintainer's report would not have."""
        first, *others = _SENTENCE.findall(text)
        return "".join([first, *(each for each in others if not _ABOUT_UPGRADING.search(each))]).strip()
