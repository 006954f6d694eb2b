"""Telling what kind of project a repository holds, and choosing who works out its environments."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from codegenie.authoring.trial import setup_error
from codegenie.authoring.unfit import Unfit
from codegenie.benches.bench import BenchReading, require
from codegenie.benches.config import BenchConfig
from codegenie.benches.validation import validate
from codegenie.core.case import Limits
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Tree
from codegenie.mining import node, rust
from codegenie.mining.python import choice
from codegenie.mining.python import recipes as python
from codegenie.mining.python.declared import Declared
from codegenie.mining.recipes import Recipe, Revision
from codegenie.mining.settings import Ecosystem, Settings
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.environment import SetupFailed
from codegenie.sandbox.packages import DownloadFailed

RecipeFor = Callable[[Revision], Recipe]

# A project in Python may have a Cargo.toml for its extension, or a package.json for its pages.
_MARKS: dict[str, Ecosystem] = {
    "pyproject.toml": "python",
    "setup.py": "python",
    "Cargo.toml": "rust",
    "requirements.txt": "python",
    "package.json": "node",
    "go.mod": "other",
}


def infer_settings(tree: Tree, config: BenchConfig, test_command: str | None) -> Settings:
    """Infer the settings from a project's newest tree. A bench that names an image keeps it."""
    ecosystem = _ecosystem_of(tree)
    image = ""
    inferred: dict[str, object] = {}
    if ecosystem == "python":
        test_command = test_command or python.test_command_of(tree)
        inferred["test_dependencies"] = choice.lists_for_tests(Declared(tree).lists)
    elif ecosystem == "rust":
        test_command = test_command or rust.TEST_COMMAND
        image = rust.IMAGE
        inferred |= {"limits": Limits(memory_mb=4096, disk_mb=4096), "suite_timeout_s": 600}
    elif ecosystem == "node":
        test_command = test_command or node.test_command_of(tree)
        image = node.IMAGE
    if not test_command:
        raise CodegenieError(
            "The repository's root holds no project in Python, Rust or Node.",
            "Say how its tests are run with --test-cmd, and name an image that has their tools with --image.",
        )
    if config.image or config.dockerfile:
        image = ""
    inferred |= {"ecosystem": ecosystem, "test_command": test_command, "image": image}
    return validate(Settings, inferred, "The options", CodegenieError)


def image_of(settings: Settings, reading: BenchReading) -> ImageSpec:
    """Return the image of a repository's cases."""
    if settings.image:
        return ImageSpec(settings.image)
    return require(reading.image)


def recipes_for(runner: Runner, settings: Settings, image: ImageSpec) -> RecipeFor:
    """Return what works out each commit's recipe, with the user's own steps and variables."""
    inferred = _of_the_ecosystem(runner, settings, image)

    def recipe_for(revision: Revision) -> Recipe:
        try:
            recipe = inferred(revision)
            runner.sandbox.wheelhouse(recipe.wheels, image)
        except SetupFailed as failure:
            raise setup_error(failure) from failure
        except DownloadFailed as failure:
            raise Unfit("dependencies", failure.problem, failure.remedy, failure.remedy) from failure
        setup = "".join(steps for steps in (recipe.setup, settings.setup) if steps)
        return replace(recipe, setup=setup or None, env={**recipe.env, **settings.env})

    return recipe_for


def _of_the_ecosystem(runner: Runner, settings: Settings, image: ImageSpec) -> RecipeFor:
    if settings.ecosystem == "python":
        return python.PythonRecipes(runner, settings, image, Caps().for_rubric(settings.limits)).recipe_for
    if settings.ecosystem == "rust":
        return rust.RustRecipes(settings.test_command).recipe_for
    if settings.ecosystem == "node":
        return partial(node.node_recipe, test_command=settings.test_command)
    return lambda revision: Recipe(test_command=settings.test_command)


def _ecosystem_of(tree: Tree) -> Ecosystem:
    has_python = any(path.endswith(".py") for path in tree)
    for file, ecosystem in _MARKS.items():
        if file in tree and (has_python or ecosystem != "python"):
            return ecosystem
    if has_python:
        return "python"
    return "other"
