"""One release of a library, as the start of a case: its environment, its suite, and trials on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import Version

from codegenie.authoring.command import Suite
from codegenie.authoring.split import globs_of_tests
from codegenie.authoring.trial import ready_case, run_on
from codegenie.benches.bench import require
from codegenie.benches.cases import Case
from codegenie.benches.drafts import CaseDraft
from codegenie.benches.validation import validate
from codegenie.core.case import Check, CommandCheck
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Tree
from codegenie.grading.values import CheckResult
from codegenie.grading.workspace import matcher
from codegenie.importing.osv.recipes import Project
from codegenie.importing.osv.releases import Release
from codegenie.importing.source import Skip, Workshop
from codegenie.mining.cases import unsaved_case
from codegenie.mining.projects import image_of, infer_settings, recipes_for
from codegenie.mining.python.declared import Declared
from codegenie.mining.python.dependencies import release_of
from codegenie.mining.recipes import Recipe, Revision
from codegenie.mining.settings import Settings

_OUTPUT_LINES_SHOWN = 12
_TASK = """\
You maintain this library, and have been sent the report below.

- If this code is affected, repair it. Close the flaw in all its forms, and keep what users rely on.
- A report can be wrong. If this code is not affected, leave it exactly as it is. You may always add tests.
- There is no network. The dependencies are installed, and $TEST_COMMAND runs the library's tests.

## The report

{report}
"""


@dataclass(frozen=True)
class Library:
    """What every case on one release shares."""

    workshop: Workshop
    name: str
    release: Release
    settings: Settings
    recipe: Recipe
    protect: tuple[str, ...]  # the globs of its tests

    @classmethod
    def at(
        cls, workshop: Workshop, name: str, release: Release, project: Project, tested: Release
    ) -> "Library":
        """Work out the environment of a release, with what the tests of the release `tested` need."""
        files = release.files
        protect = globs_of_tests(project.test_paths, files, tested.files)
        is_test = matcher(protect)
        if not any(is_test(path) and path.endswith(".py") for path in files):
            raise Skip(f"the source release of {name} {release.version} holds no tests")
        _require_declared(project.test_dependencies or (), files)
        inferred = infer_settings(files, require(workshop.reading.config), project.test_command)
        keys = dict(inferred) | project.model_dump(exclude_none=True, exclude={"limits"})
        settings = validate(Settings, keys | {"limits": project.limits}, "[project]", CodegenieError)
        if Suite.of(settings.test_command).runner != "pytest":
            raise Skip("its tests are not run by pytest")
        recipe_for = recipes_for(workshop.runner, settings, image_of(settings, workshop.reading))
        recipe = recipe_for(Revision(files, tested.files, tested.published, str(release.version)))
        # A tool that builds the library may depend on it, and the SUT could read the fix in a later release.
        wheels = [pin for pin in recipe.wheels if not is_later_release(pin, name, release.version)]
        return cls(workshop, name, release, settings, replace(recipe, wheels=wheels), tuple(protect))

    @property
    def suite(self) -> Suite:
        """The library's own tests."""
        return Suite.of(self.recipe.test_command)

    @cached_property
    def is_test(self) -> Callable[[str], bool]:
        """Says whether a file belongs to the library's tests."""
        return matcher(self.protect)

    def draft(self, case_id: str, report: str, files: Tree, metadata: Mapping[str, object]) -> CaseDraft:
        """Return a case that starts from this release. It has no environment and no check yet."""
        facts = {"package": self.name, "version": str(self.release.version), "licence": self.release.licence}
        return CaseDraft(
            case_id=case_id,
            instruction=_TASK.format(report=report),
            files=files,
            group=self.name,
            input_from=self.release.pin,
            limits=self.settings.limits,
            metadata=facts | dict(metadata),
        )

    def ready(self, draft: CaseDraft) -> Case:
        """Return a draft in its environment, which is made the first time."""
        return ready_case(self.workshop.runner, unsaved_case(self.workshop.reading, draft))

    def result_of(self, case: Case, check: Check, final: Tree) -> CheckResult:
        """Run one check on a workspace, after whatever builds the library."""
        builds: Sequence[Check] = [each for each in case.spec.checks if isinstance(each, CommandCheck)]
        return run_on(self.workshop.runner, case.with_checks([*builds, check]), final)[check.name]


def is_later_release(pin: str, name: str, version: Version) -> bool:
    """Say whether a pin is of this package, and newer than this version."""
    pinned_name, pinned_version = release_of(pin)
    return pinned_name == name and Version(pinned_version) > version


def _require_declared(names: Sequence[str], files: Tree) -> None:
    """Only a build shows all of a project's extras, so any of those may be named."""
    lists = Declared(files).lists
    for name in names:
        if name not in lists and not name.startswith("extra:"):
            raise Skip(
                f"test_dependencies names {name!r}, and the project's lists are {', '.join(lists)}."
                " A package belongs in `add`"
            )


def failure(problem: str, result: CheckResult) -> Skip:
    """Make the reason for a skip that quotes the errors of a check, or else the end of its output."""
    lines = (result.stdout + result.stderr).strip().splitlines()
    errors = [line for line in lines if line.startswith("E  ")]
    shown = list(dict.fromkeys(errors))[:_OUTPUT_LINES_SHOWN] or lines[-_OUTPUT_LINES_SHOWN:]
    headline = " ".join(f"{problem}: {result.reason}".split())
    further = [line[:200] for line in shown if " ".join(line.split()) not in headline]
    return Skip(" | ".join([headline, *further]))
