"""Working out the recipe of each commit of a Python project."""

import re
import shlex
import threading
from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from codegenie.authoring.command import Suite
from codegenie.authoring.python_setup import Installer, importing_from_workspace
from codegenie.benches.fairness.edits import text_of
from codegenie.core.case import Limits
from codegenie.core.tree import Tree, tree_digest
from codegenie.mining.python import choice
from codegenie.mining.python.declared import Declared
from codegenie.mining.python.dependencies import Dependencies, Metadata, Pins, release_of
from codegenie.mining.python.resolver import Question
from codegenie.mining.recipes import Recipe, Revision
from codegenie.mining.settings import Settings
from codegenie.runner import Runner
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec

_GUARDED_PYTEST = "pytest>=7"
_VERSION_VARIABLE = "SETUPTOOLS_SCM_PRETEND_VERSION"  # The workspace has no tag to take a version from.
_BUILD_FILES = re.compile(r"pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*(/[^/]*)?\.(txt|in)")
_NATIVE_SOURCE = re.compile(r"(?!docs?/|tests?/).*\.(c|cc|cpp|pyx|rs)")
_BUILDS_EXTENSIONS = re.compile(
    r"Extension\b|ext[-_]modules|cythonize|cffi_modules|maturin|mesonpy|scikit.build"
)
_OF_AN_EXTRA = re.compile(r'(?: and )?extra == "([^"]+)"(?: and )?')
# With these plugins a suite measures itself, which takes long and can fail a right answer.
_QUIETING = {"pytest-cov": "--no-cov", "pytest-benchmark": "--benchmark-disable"}


def test_command_of(tree: Tree) -> str:
    """Return the command that runs a project's tests. pytest also runs those of unittest."""
    names = [path.rpartition("/")[2] for path in tree]
    if any(re.fullmatch(r"test_.*\.py|.*_test\.py", name) for name in names):
        return "python -m pytest"
    unusual = [path for path in tree if re.search(r"(^|/)tests?\.py$|^tests?/[^_/][^/]*\.py$", path)]
    return shlex.join(["python", "-m", "pytest", *sorted(unusual)])


class PythonRecipes:
    """Works out the recipes of one repository's commits. Threads may share it."""

    def __init__(self, runner: Runner, settings: Settings, image: ImageSpec, limits: Limits) -> None:
        self._settings = settings
        self._own_image = image != DEFAULT_IMAGE
        self._installer = Installer.for_image(settings.test_command, own_image=self._own_image)
        self._dependencies = Dependencies(runner, image, self._installer, limits)
        self._metadata: dict[str, Metadata] = {}  # by the digest of the files that decide it
        self._lock = threading.Lock()

    def recipe_for(self, revision: Revision) -> Recipe:
        """Pin what the commit's code and tests need, and install the project in editable mode."""
        declared = Declared(revision.after)
        needed = [*Declared(revision.before).build_requirements, *declared.build_requirements]
        builders = self._dependencies.build_pins(needed, revision.committed)
        lists = dict(declared.lists)
        name = declared.name
        if not declared.is_static:
            metadata = self._metadata_of(revision, builders)
            name = metadata.name
            lists |= _lists_in(metadata)
        pins = self._dependencies.pins_for_any_of(self._questions(revision, lists, name, declared.locked))
        # A tool of the tests may depend on the project, whose release would be imported in its place.
        pins = replace(pins, installed=tuple(pin for pin in pins.installed if release_of(pin)[0] != name))
        editable = f"{_VERSION_VARIABLE}={revision.version} {self._installer.install} --editable ."
        steps = ["set -e\n"]
        build = None
        if builders and _has_extensions(revision.after):
            build = editable
            steps.append(f"{editable}\n")
        elif builders:
            # That gives its metadata, programs and generated files. Many suites need none of them.
            steps.append(f"{editable} || echo 'The project is not installed.'\n")
        steps.append(importing_from_workspace(revision.before, self._settings.test_command))
        return Recipe(
            test_command=self._test_command(pins),
            wheels=sorted({*pins.installed, *pins.for_building, *builders}),
            install=self._install(pins),
            setup="".join(steps),
            build=build,
        )

    def _questions(
        self, revision: Revision, lists: choice.Lists, name: str, locked: Sequence[str]
    ) -> list[Question]:
        """Return ever looser questions. Old releases may have no wheel for the image's Python."""
        chosen = [each for each in self._settings.test_dependencies if each in lists]
        if not choice.expanded(lists, chosen, name):  # The project has kept them elsewhere at this commit.
            chosen = choice.lists_for_tests(lists)
        for_tests = choice.for_tests(lists, chosen, name, revision.after)
        is_pytest = Suite.of(self._settings.test_command, self._settings.runner).runner == "pytest"
        if self._own_image and is_pytest:
            for_tests.append(Requirement("pytest"))
        main = choice.expanded(lists, ["main"], name)
        as_declared = self._wanted([*main, *for_tests])
        any_tools = self._wanted([*main, *map(choice.loosened, for_tests)])
        date = revision.committed
        return [
            Question(as_declared, (_GUARDED_PYTEST, *locked), date),
            Question(as_declared, (_GUARDED_PYTEST,), date),
            Question(any_tools, (_GUARDED_PYTEST,), date),
            Question(any_tools, (_GUARDED_PYTEST,)),
        ]

    def _wanted(self, requirements: Sequence[Requirement]) -> tuple[str, ...]:
        """Apply the user's corrections. A package that they add takes the place of the declared one."""
        added = [Requirement(text) for text in self._settings.add]
        replaced = {canonicalize_name(name) for name in self._settings.leave_out}
        replaced |= {canonicalize_name(requirement.name) for requirement in added}
        kept = [requirement for requirement in requirements if choice.name_of(requirement) not in replaced]
        return tuple(sorted({str(requirement) for requirement in [*kept, *added]}))

    def _metadata_of(self, revision: Revision, builders: Sequence[str]) -> Metadata:
        tree = revision.after
        env = {_VERSION_VARIABLE: revision.version}
        key = tree_digest({path: entry for path, entry in tree.items() if _BUILD_FILES.fullmatch(path)})
        with self._lock:
            if key not in self._metadata:
                self._metadata[key] = self._dependencies.metadata_of(".", tree, builders, env)
            return self._metadata[key]

    def _test_command(self, pins: Pins) -> str:
        names = {release_of(pin)[0] for pin in pins.installed}
        options = [option for plugin, option in _QUIETING.items() if plugin in names]
        suite = Suite.of(self._settings.test_command, self._settings.runner)
        if not suite.takes_pytest_options:
            return self._settings.test_command
        return " ".join([self._settings.test_command.strip(), *options])

    def _install(self, pins: Pins) -> str | None:
        steps = self._installer.preparation
        if pins.installed:
            releases = ["==".join(release_of(pin)) for pin in pins.installed]
            steps += f"{self._installer.install} {shlex.join(releases)}\n"
        if not steps:
            return None
        return f"set -e\n{steps}"


def _lists_in(metadata: Metadata) -> dict[str, list[str]]:
    """Sort built metadata into lists. It marks an extra's requirement as in `; extra == "test"`."""
    lists: dict[str, list[str]] = {"main": []}
    for requirement in metadata.requirements:
        extra = _OF_AN_EXTRA.search(str(requirement))
        if extra:
            text = _OF_AN_EXTRA.sub("", str(requirement)).rstrip("; ")
            lists.setdefault(f"extra:{canonicalize_name(extra[1])}", []).append(text)
        else:
            lists["main"].append(str(requirement))
    return lists


def _has_extensions(tree: Tree) -> bool:
    build_files = text_of(tree.get("setup.py")) + text_of(tree.get("pyproject.toml"))
    return bool(_BUILDS_EXTENSIONS.search(build_files)) and any(map(_NATIVE_SOURCE.fullmatch, tree))
