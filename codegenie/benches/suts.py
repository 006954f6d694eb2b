"""The system under test: a folder, one command, or answers that are known in advance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig, snapshot
from codegenie.benches.validation import did_you_mean, validate
from codegenie.core.errors import BenchInvalid, CodegenieError, SutNotFound
from codegenie.core.files import read_toml
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree, below, printable
from codegenie.sandbox.base import ImageSpec


@dataclass(frozen=True)
class Prepared:
    """An answer that needs no container: changes to the input (None deletes), or why there are none."""

    delta: Mapping[str, Entry | None] = field(default_factory=dict)
    problem: str | None = None


@dataclass(frozen=True)
class Sut:
    """Either runs by its `config`, or has its answers `prepared`, by case id."""

    ref: SutRef
    config: SutConfig | None = None
    files: Tree = field(default_factory=dict)
    image: ImageSpec | None = None  # None: each case's own
    prepared: Mapping[str, Prepared] = field(default_factory=dict)


def find_sut(bench: Bench, name: str | None) -> Sut:
    """The SUT that `--sut` means: built in, one of the bench's, or a folder."""
    name = bench.default_sut if name is None else name
    bundled = {path.parent.name: path.parent for path in sorted(bench.folder.glob("suts/*/sut.toml"))}
    known = [*bundled, "noop", "oracle"]
    listing = f"SUTs of this bench: {', '.join(known)}. Or give a folder that holds a sut.toml."
    if name is None:
        raise CodegenieError(f"{bench.folder} has no default_sut: name one with --sut or --sut-cmd.", listing)
    if name in ("noop", "oracle"):
        ref = SutRef.model_validate({"name": name, "kind": name, "given_as": "--sut", "reference": name})
        return Sut(ref, prepared={case.id: reference_fix(case) for case in bench.cases if name == "oracle"})
    folder = bundled.get(name) or Path(name.removesuffix("sut.toml"))
    if not (folder / "sut.toml").is_file():
        raise SutNotFound(f"Unknown SUT {name!r}{did_you_mean(name, known)}.", listing)
    if bench.folder.resolve().is_relative_to(folder.resolve()):
        raise BenchInvalid(
            f"The SUT's folder {folder} contains the bench, so the SUT would see the expected answers.",
            "Move sut.toml and the SUT's files into a folder of their own.",
        )
    return load_sut(folder, name)


def load_sut(folder: Path, reference: str) -> Sut:
    """The SUT in a folder."""
    path = folder / "sut.toml"
    config = validate(SutConfig, read_toml(path, BenchInvalid), path, BenchInvalid)
    files = snapshot(folder)
    name = printable(folder.resolve().name)
    ref = SutRef(name=name, kind="command", given_as="--sut", reference=printable(reference))
    return Sut(ref, config, files, config.image_spec(path, files))


def command_sut(command: str) -> Sut:
    """The SUT that `--sut-cmd` means."""
    config = validate(SutConfig, {"command": command}, "--sut-cmd", CodegenieError)
    return Sut(SutRef(name="sut-cmd", kind="command", given_as="--sut-cmd", reference=command), config)


def reference_fix(case: Case) -> Prepared:
    """The oracle's answer."""
    removed = dict.fromkeys(case.spec.solution_removes)
    return Prepared({**removed, **below(case.expected, "solution")})
