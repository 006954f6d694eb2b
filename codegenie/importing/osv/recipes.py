"""Recipes, in which an author gives a case a report and hidden tests of their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from codegenie.benches.config import snapshot
from codegenie.benches.upstream import FilePath, HunkHeader
from codegenie.benches.validation import validate
from codegenie.core.case import CurationClass, Limits
from codegenie.core.digests import value_digest
from codegenie.core.environment import Variables
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_toml
from codegenie.core.model import AnyCase, Model
from codegenie.core.tree import Tree, tree_digest
from codegenie.importing.source import Skip
from codegenie.pairs.models import Cwe

RECIPE = "recipe.toml"
_REMEDY = "Correct it: see docs/advisories.md."


def _version(text: object) -> object:
    if not isinstance(text, str):
        raise ValueError('write the version in quotes, as in "3.10"')
    try:
        return str(Version(text))
    except InvalidVersion:
        raise ValueError("write a version such as 3.1.4") from None


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it cannot be empty")
    return text.strip()


VersionText = Annotated[str, BeforeValidator(_version)]
Text = Annotated[str, AfterValidator(_not_blank)]


class Fix(Model):
    """A published fix. An empty list of hunks takes the whole file."""

    release: VersionText | None = None
    hunks: dict[FilePath, tuple[HunkHeader, ...]] = Field(default_factory=dict)


class Project(Model):
    """Corrections to what is inferred about a library. They are keys of mining's settings."""

    test_command: Text | None = None
    test_paths: tuple[str, ...] = ()
    test_dependencies: tuple[str, ...] | None = Field(default=None, min_length=1)
    add: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()
    setup: str = ""
    env: Variables = Field(default_factory=dict)
    limits: Limits = Field(default_factory=Limits)


class RecipeKeys(Model):
    """What a recipe.toml holds. The advisory supplies the package, the releases and the CWE if it can."""

    advisory: Text
    report: Text
    written_by: Annotated[Literal["person", "model"], AnyCase]
    package: Text | None = None
    release: VersionText | None = None
    affected: bool = True
    fix: Fix = Field(default_factory=Fix)
    first_fix: Fix | None = None
    cwe: Cwe | None = None
    licence: Text | None = None
    curation_class: CurationClass = "held-out"
    sealed: bool = True
    ports: bool = False
    from_subject: tuple[str, ...] = ()
    project: Project = Field(default_factory=Project)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if not self.affected and self.model_fields_set & {"fix", "first_fix"}:
            raise ValueError("a release that is not affected has no fix")
        if not self.affected and self.release is None:
            raise ValueError("name the release that is not affected")
        if self.first_fix and (self.first_fix.release is None or self.release is None):
            raise ValueError("with first_fix, name its release, and the earlier one that is to be repaired")
        return self


@dataclass(frozen=True)
class Recipe:
    """A recipe's folder: its name is the case's id, and its other files are the hidden tests."""

    case_id: str
    keys: RecipeKeys
    tests: Tree

    @property
    def digest(self) -> str:
        """What tells this recipe from an edited one."""
        return value_digest([self.keys.model_dump(exclude_defaults=True), tree_digest(self.tests)])


def recipe_folders(root: Path) -> list[Path]:
    """Return the folder itself if it is a recipe, or else the folders in it."""
    if (root / RECIPE).exists():
        return [root.resolve()]
    folders = sorted(path for path in root.glob("[!._]*") if path.is_dir())
    if not folders:
        raise CodegenieError(f"{root} holds no recipe.", f"Give it a folder with a {RECIPE} for each case.")
    return folders


def read_recipe(folder: Path) -> Recipe:
    """Read one recipe."""
    path = folder / RECIPE
    fields = read_toml(path, CodegenieError)
    try:
        keys = validate(RecipeKeys, fields, path, Skip)
    except Skip as cause:
        raise CodegenieError(cause.problem, _REMEDY) from cause
    tests = snapshot(folder, skip=lambda name: name == RECIPE)
    if not any(name.startswith("test_") and name.endswith(".py") for name in tests):
        raise CodegenieError(f"{folder} has no test_*.py.", "Put the hidden tests beside the recipe.")
    return Recipe(folder.name, keys, tests)
