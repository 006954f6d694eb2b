"""bench.toml and sut.toml."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from codegenie.benches.validation import validate
from codegenie.core.case import Check, Command, Limits, RelativePath, WheelPin
from codegenie.core.errors import BenchInvalid
from codegenie.core.files import read_toml
from codegenie.core.model import Model
from codegenie.core.tree import Entry, Tree, below, scan, tree_digest
from codegenie.sandbox.base import ImageSpec

# What version control and tools keep in a folder. It is neither hashed nor sent.
_TOOL_FOLDERS = {".git", ".venv", ".codegenie", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_NEAR_NAMES = ("bench.toml", "bench.toml.txt")


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a value cannot hold a NUL character")
    return text


class GatewayConfig(Model):
    """Asks for model access. Where requests go is the operator's choice alone."""

    models: tuple[Annotated[str, Field(min_length=1)], ...] = Field(min_length=1)


class _Config(Model):
    image: str | None = Field(default=None, min_length=1)
    dockerfile: RelativePath | None = None
    wheels: tuple[WheelPin, ...] = ()
    gateway: GatewayConfig | None = None

    @model_validator(mode="after")
    def _one_image(self) -> Self:
        if self.image and self.dockerfile:
            raise ValueError("give image or dockerfile, not both")
        return self

    def image_spec(self, path: Path, files: Tree) -> ImageSpec | None:
        """The image that `path` asks for. A Dockerfile's context is its folder, within `files`."""
        if not self.dockerfile:
            return ImageSpec(self.image) if self.image else None
        if self.dockerfile not in files:
            raise BenchInvalid(f"{path}: the dockerfile {self.dockerfile!r} is missing.", "Correct the path.")
        folder, _, name = self.dockerfile.rpartition("/")
        context = below(files, folder) if folder else files
        return ImageSpec(name, context, tree_digest(context))


class BenchConfig(_Config):
    """What all cases of a bench share. Its `gateway` is for the rubric."""

    default_sut: str | None = None
    sut_image: str | None = Field(default=None, min_length=1)
    limits: Limits = Field(default_factory=Limits)
    checks: tuple[Check, ...] = ()


class SutConfig(_Config):
    """How to start a SUT."""

    command: Command
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, AfterValidator(_no_nul)]] = Field(
        default_factory=dict
    )


def read_bench_config(bench: Path) -> BenchConfig:
    """bench.toml, which is optional."""
    path = bench / "bench.toml"
    # Passing over it would silently drop the checks that it holds.
    if not path.exists() and (near := [p for p in bench.glob("*") if p.name.lower() in _NEAR_NAMES]):
        raise BenchInvalid(f"{near[0]} would not be read.", "Rename it to bench.toml.")
    return validate(BenchConfig, read_toml(path, BenchInvalid) if path.exists() else {}, path, BenchInvalid)


def snapshot(folder: Path, skip: Callable[[str], bool] = lambda path: False) -> dict[str, Entry]:
    """A folder of code. Small files are kept in memory, so that editing them cannot disturb a run."""
    files = scan(folder, skip=lambda path: path.rpartition("/")[2] in _TOOL_FOLDERS or skip(path))
    room = 16 * 2**20
    for path, entry in files.items():
        if entry.size <= min(room, 2**20):
            files[path] = Entry.of(entry.read())
            room -= entry.size
    return files
