"""Choosing, among all that a project declares, what its tests need."""

import re
from collections.abc import Collection, Iterable, Mapping

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from codegenie.authoring.split import TEST_PATHS
from codegenie.benches.fairness.edits import text_of
from codegenie.core.tree import Tree
from codegenie.grading.workspace import matcher
from codegenie.mining.python.declared import parse_requirements

Lists = Mapping[str, list[str]]

_FOR_TESTS = re.compile(r"(?i)(?<![a-z])(tests?|testing|pytest|testenv)(?![a-z])")
_FOR_DEVELOPERS = re.compile(r"(?i)(?<![a-z])(dev|develop|development|default)(?![a-z])")
_FOR_OTHER_WORK = re.compile(r"(?i)typ(e|ing)|lint|doc|min|random|integration|e2e|bench")
# These lint, publish or document a project, or shuffle its tests. Its tests run without them.
_TOOLS = re.compile(
    r"black|ruff|isort|flake8.*|pylint|pyflakes|pycodestyle|mypy|pyright|ty|types-.*|pre-commit.*|prek|tox.*|nox|twine"
    r"|build|hatch|poetry|uv|pip|pip-tools|sphinx.*|furo|mkdocs.*|myst-parser|ipython|ipdb|codecov|coveralls|bump.*"
    r"|pytest-random.*|pytest-sugar"
)
_IMPORT = re.compile(r"""(?m)^[ \t]*(?:import|from)[ \t]+(\w+)|importorskip\(["'](\w+)""")


def lists_for_tests(lists: Lists) -> list[str]:
    """Name the lists that are for tests, or failing that, those for developers."""
    for purpose in (_FOR_TESTS, _FOR_DEVELOPERS):
        names = [name for name in lists if purpose.search(name) and not _FOR_OTHER_WORK.search(name)]
        if expanded(lists, names, ""):
            return names
    return []


def for_tests(lists: Lists, chosen: Collection[str], project: str, tree: Tree) -> list[Requirement]:
    """Return the chosen lists' packages but for tools, and any other declared one that a test imports."""
    wanted = [each for each in expanded(lists, chosen, project) if not _TOOLS.fullmatch(name_of(each))]
    named = {name_of(requirement) for requirement in wanted}
    imported = _imported_by_tests(tree)
    for requirement in expanded(lists, lists, project):
        name = name_of(requirement)
        if name not in named and not imported.isdisjoint(_likely_modules(name)):
            wanted.append(loosened(requirement))
            named.add(name)
    return wanted


def expanded(lists: Lists, names: Iterable[str], project: str) -> list[Requirement]:
    """Return the requirements of some lists, and of those that they refer to."""
    pending = list(names)
    seen = set()
    requirements = []
    while pending:
        name = pending.pop(0)
        if name in seen:
            continue
        seen.add(name)
        items = lists.get(name, [])
        pending += [item.removeprefix("@") for item in items if item.startswith("@")]
        for requirement in parse_requirements(items):
            if name_of(requirement) == project:
                pending += [f"extra:{canonicalize_name(extra)}" for extra in sorted(requirement.extras)]
            else:
                requirements.append(requirement)
    return requirements


def name_of(requirement: Requirement) -> str:
    """Return a package's name in its normal form."""
    return canonicalize_name(requirement.name)


def loosened(requirement: Requirement) -> Requirement:
    """Return a requirement for any release of the same package."""
    loose = Requirement(requirement.name)
    loose.extras = requirement.extras
    loose.marker = requirement.marker
    return loose


def _imported_by_tests(tree: Tree) -> set[str]:
    is_test = matcher(TEST_PATHS)
    texts = [text_of(entry) for path, entry in tree.items() if path.endswith(".py") and is_test(path)]
    return {(match[1] or match[2]).lower() for text in texts for match in _IMPORT.finditer(text)}


def _likely_modules(package: str) -> set[str]:
    """As in python-dateutil, PyYAML and typing-extensions."""
    module = package.replace("-", "_")
    return {module, module.removeprefix("python_"), module.removeprefix("py")}
