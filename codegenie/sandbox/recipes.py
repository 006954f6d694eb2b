"""What goes into each image. An image is known by its recipe, since every engine builds its own copy."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from codegenie.core.digests import value_digest
from codegenie.core.tree import Entry, Tree, scan, tree_digest
from codegenie.sandbox.assets import PACKAGE, SHIPPED

PREFIX = "codegenie-"
_PLUMBING = ("carrier", "foreign")


@dataclass(frozen=True)
class Given:
    """An image that we do not build from a Dockerfile: one that the engine holds, or the local base."""

    tag: str
    digest: str
    from_host: bool = False


@dataclass(frozen=True)
class Recipe:
    """A Dockerfile, its context, and the images that it gets as build arguments."""

    role: str
    dockerfile: str
    context: Tree
    parents: Mapping[str, "Recipe | Given"]
    pins: tuple[str, ...] = ()  # their wheels enter the context under wheels/
    bases: tuple[str, ...] = ()  # the ids of the images that the Dockerfile names itself
    network: bool = False
    carried: bool = False  # whether the entry program runs on the Python that we added

    @cached_property
    def digest(self) -> str:
        """Equal on any engine for the same ingredients."""
        parents = {name: parent.digest for name, parent in self.parents.items()}
        return value_digest([self.dockerfile, tree_digest(self.context), parents, self.pins + self.bases])

    @property
    def tag(self) -> str:
        """The image's name on the engine."""
        return tag_for(self.role, self.digest)


def tag_for(role: str, digest: str) -> str:
    """`codegenie-<role>`, tagged by the start of a digest."""
    return f"{PREFIX}{role}:{digest.removeprefix('blake3:')[:16]}"


def is_our_tag(tag: str) -> bool:
    """Whether `tag_for` made this name."""
    return re.fullmatch(rf"{PREFIX}[\w-]+:[0-9a-f]{{16}}", tag) is not None


def shipped_roles() -> list[str]:
    """The images that a bench or a SUT can name as `codegenie-<role>`."""
    roles = {path.suffix[1:] for path in (SHIPPED / "images").glob("Dockerfile.*")} | {"rubric"}
    return sorted(roles - set(_PLUMBING))


def shipped(role: str, parents: Mapping[str, Recipe | Given]) -> Recipe:
    """The recipe of one of our own Dockerfiles. Its context is exactly what it copies."""
    dockerfile = "Dockerfile.rubric" if role == "rubric" else f"images/Dockerfile.{role}"
    context = {dockerfile: Entry.at(SHIPPED / dockerfile)}
    for source in re.findall(r"^COPY (images/\S+|codegenie) ", context[dockerfile].read().decode(), re.M):
        context |= _contracts() if source == "codegenie" else _copied(source)
    pin_file = SHIPPED / "images" / f"{role}.pins"
    lines = pin_file.read_text().splitlines() if pin_file.exists() else []
    pins = tuple(line for line in lines if not line.startswith("#"))
    return Recipe(role, dockerfile, context, parents, pins, carried=role == "foreign")


def _copied(source: str) -> dict[str, Entry]:
    if os.path.isfile(SHIPPED / source):
        return {source: Entry.at(SHIPPED / source)}
    return {f"{source}/{path}": entry for path, entry in scan(SHIPPED / source).items()}


def _contracts() -> dict[str, Entry]:
    """What a rubric may import: the public contracts, and the package that defines them."""
    files = {"codegenie/__init__.py": Entry.at(PACKAGE / "__init__.py")}
    for package in ("eval", "core"):
        for path, entry in scan(PACKAGE / package).items():
            files[f"codegenie/{package}/{path}"] = entry
    return files
