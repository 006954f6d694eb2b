"""The case of a recipe: an author's report and hidden tests, and upstream's fix."""

from dataclasses import dataclass, replace

from packaging.version import Version

from codegenie.audit.fixes import other_fixes
from codegenie.benches.cases import Case
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.fairness.edits import Edits, is_prose
from codegenie.benches.upstream import list_of
from codegenie.benches.validation import validate
from codegenie.core.case import Check, DiffCheck, TestsCheck
from codegenie.core.environment import UPSTREAM_LIST
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry
from codegenie.grading import workspace
from codegenie.grading.reference import fixed
from codegenie.importing.osv import suites
from codegenie.importing.osv.advisories import Advisory
from codegenie.importing.osv.changes import Changes
from codegenie.importing.osv.library import Library, failure
from codegenie.importing.osv.recipes import Fix, Recipe
from codegenie.importing.osv.releases import Package, Release
from codegenie.importing.source import Skip, Workshop
from codegenie.mining.drafts import difficulty_of, in_environment
from codegenie.mining.python.functions import by_function

FIRST_FIX = "wrong/first-published-fix"
_FOLDER = suites.HIDDEN_FOLDER
# The library's own settings, fixtures and plugins are for its suite, and would only disturb these tests.
_COMMAND = f"python -m pytest -c {_FOLDER}/pytest.ini --rootdir=. --junitxml=$OUT_DIR/junit.xml {_FOLDER}"
_SETTINGS = Entry.of(b"[pytest]\n")


def draft_of(recipe: Recipe, advisory: Advisory | None, workshop: Workshop) -> CaseDraft:
    """Return the case, once trials have shown that its tests tell the fix from anything less."""
    keys = recipe.keys
    package, release, fixed_release = _releases_of(recipe, advisory)
    library = Library.at(workshop, package.name, release, keys.project, tested=release)
    tests = {"pytest.ini": _SETTINGS, **recipe.tests}
    files = {f"expected/hidden/{_FOLDER}/{path}": entry for path, entry in tests.items()}
    draft = library.draft(recipe.case_id, keys.report, files, _metadata_of(recipe, advisory))
    draft = replace(draft, curation_class=keys.curation_class, committed_at=fixed_release.published.date())
    draft = in_environment(draft, library.recipe, library.suite, [_open_check(recipe)])
    trials = _Trials(library, recipe, draft)
    if not keys.affected:
        return trials.negative_draft()
    first_fix = None
    if keys.first_fix and keys.first_fix.release:
        first_release = package.release(Version(keys.first_fix.release))
        first_fix = trials.changes_of(keys.first_fix, first_release)
    return trials.positive_draft(trials.reference(fixed_release), first_fix)


def _releases_of(recipe: Recipe, advisory: Advisory | None) -> tuple[Package, Release, Release]:
    """Return the package, the input and the fixed release. An input that is not affected is both."""
    keys = recipe.keys
    name = keys.package
    version = keys.release
    fixed_version = keys.fix.release
    if not keys.affected:
        fixed_version = version
    if advisory:
        name = name or advisory.package
    if name is None or (advisory is None and None in (version, fixed_version)):
        raise Skip(
            f"no advisory for PyPI has the id {keys.advisory},"
            " so the recipe must give package, release and the release of its [fix]"
        )
    package = Package.on_the_index(name)
    if version is None or fixed_version is None:
        assert advisory is not None
        last_affected, first_fixed = package.around_the_fix(advisory.spans())
        version = version or str(last_affected.version)
        fixed_version = fixed_version or str(first_fixed.version)
    return package, package.release(Version(version)), package.release(Version(fixed_version))


def _metadata_of(recipe: Recipe, advisory: Advisory | None) -> dict[str, object]:
    keys = recipe.keys
    metadata: dict[str, object] = {"advisory": keys.advisory}
    if advisory:
        metadata["osv_id"] = advisory.id
        if advisory.database_specific.cwe_ids:
            metadata["cwe"] = advisory.database_specific.cwe_ids[0]
    metadata |= keys.model_dump(include={"cwe", "licence"}, exclude_none=True)
    if keys.written_by == "model":
        metadata |= {"instruction": "model-written", "hidden_tests": "model-written"}
    return metadata


def _open_check(recipe: Recipe) -> TestsCheck:
    keys = recipe.keys
    fields: dict[str, object] = {"name": "flaw", "kind": "tests", "runner": "pytest", "required": True}
    fields |= {"command": _COMMAND, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}
    if keys.sealed:
        fields["sealed"] = True
    if keys.sealed and keys.ports:
        fields["ports"] = "any"
    if keys.from_subject:
        fields["from_subject"] = keys.from_subject
    return validate(TestsCheck, fields, f"The recipe {recipe.case_id}", CodegenieError)


@dataclass(frozen=True)
class _Trials:
    """Completes a draft that has its environment and its hidden tests."""

    library: Library
    recipe: Recipe
    draft: CaseDraft

    def changes_of(self, fix: Fix, release: Release) -> Changes:
        """Return the hunks that the recipe names, or else all that the release does to the code."""
        if fix.hunks:
            return Changes.named(release, fix.hunks)
        return Changes.to_the_code(self.library.release.files, release, self.library.is_test)

    def reference(self, release: Release) -> Changes:
        """Return the hunks that the recipe names, or else the fewest that pass the hidden tests."""
        changes = self.changes_of(self.recipe.keys.fix, release)
        if self.recipe.keys.fix.hunks:
            return changes
        case = self.library.ready(self.draft)
        check = _open_check(self.recipe)
        start = self.library.release.files
        result = self.library.result_of(case, check, changes.laid_over(case.input, start))
        if not result.passed:
            raise failure(f"the code of {release.version} fails the hidden tests", result)
        return changes.fewest(
            lambda some: self.library.result_of(case, check, some.laid_over(case.input, start)).passed
        )

    def negative_draft(self) -> CaseDraft:
        """Return a case that only an answer which leaves the code alone passes."""
        case = self.library.ready(self.draft)
        hidden = self._passed_check(case, "the release that is not affected")
        suite, tests = suites.measured_check(self.library, case, self.library.release.files)
        untouched = DiffCheck(name="untouched", kind="diff", required=True, unchanged_paths=self._modules())
        draft = self._with(self.draft, [untouched, hidden, suite], {"suite_tests": len(tests.pass_to_pass)})
        return replace(draft, disposition="negative")

    def positive_draft(self, reference: Changes, first_fix: Changes | None) -> CaseDraft:
        """Return a case that needs all of the reference fix."""
        taken = reference.taken_into("solution")
        metadata: dict[str, object] = {"fixed_in": str(reference.release.version)}
        if first_fix:
            taken += first_fix.taken_into(FIRST_FIX)
            metadata["first_fixed_in"] = str(first_fix.release.version)
        draft = replace(self.draft, files={**self.draft.files, f"expected/{UPSTREAM_LIST}": list_of(taken)})
        case = self.library.ready(draft)
        hidden = self._passed_check(case, "the fix")
        unfixed = self.library.result_of(case, hidden, case.input)
        if unfixed.passed:
            raise Skip("the hidden tests pass without the fix")
        suite, tests = suites.measured_check(self.library, case, reference.release.files)
        self._require_lesser_fixes_to_fail(case, hidden, suite)
        difficulty, basis = difficulty_of(Edits(case.input, case.expected))
        metadata |= {
            "difficulty_from": basis,
            "fail_to_pass": sum(outcome != "passed" for outcome in unfixed.tests.values()),
            "suite_tests": len(tests.pass_to_pass),
        }
        return replace(self._with(draft, [hidden, suite], metadata), difficulty=difficulty)

    def _passed_check(self, case: Case, what: str) -> TestsCheck:
        """Return the check of the hidden tests, which names each of their functions."""
        check = _open_check(self.recipe)
        result = self.library.result_of(case, check, fixed(case))
        if not result.passed:
            raise failure(f"{what} fails the hidden tests", result)
        names = dict.fromkeys(function.name for function in by_function(result.tests, case.hidden))
        return check.model_copy(update={"expect": tuple(names)})

    def _require_lesser_fixes_to_fail(self, case: Case, hidden: TestsCheck, suite: TestsCheck) -> None:
        """The first fix must fail for the flaw that it leaves. A part of the reference may fail any test."""
        for fix in other_fixes(case):
            final = workspace.apply(case.input, workspace.as_written_now(fix.delta))
            checks = [hidden]
            if fix.kind == "partial":
                checks.append(suite)
            if all(self.library.result_of(case, check, final).passed for check in checks):
                raise Skip(f"the tests pass with {fix.name}. Add a test that it fails, or correct the hunks")

    def _modules(self) -> tuple[str, ...]:
        """Name the library's Python files, other than its tests and its documentation."""
        paths = [path for path in self.library.release.files if path.endswith(".py")]
        return tuple(path for path in paths if not self.library.is_test(path) and not is_prose(path))

    def _with(self, draft: CaseDraft, checks: list[Check], metadata: dict[str, object]) -> CaseDraft:
        builds = draft.checks[:-1]
        return replace(draft, checks=[*builds, *checks], metadata={**draft.metadata, **metadata})
