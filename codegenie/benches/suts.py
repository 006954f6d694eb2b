"""The system under test: a folder, one command, or answers that are known in advance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codegenie.benches.bench import Bench, BenchReading
from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig, snapshot
from codegenie.benches.validation import did_you_mean, validate
from codegenie.core.errors import BenchInvalid, CodegenieError, SutNotFound
from codegenie.core.files import read_toml
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree, below, printable
from codegenie.sandbox.base import ImageSpec

BUILT_IN_SUTS = ("noop", "oracle")


@dataclass(frozen=True)
class Prepared:
    """An answer that needs no container: changes to the input (None deletes), or why there are none."""

    delta: Mapping[str, Entry | None] = field(default_factory=dict)
    problem: str | None = None
    leniency: tuple[str, ...] = ()  # a sentence for each way in which a patch was not taken as written
    patch: str | None = None  # a patch that waits for the case's environment, which makes its workspace


@dataclass(frozen=True)
class Sut:
    """A system under test. It either runs as its `config` says, or has `prepared` answers, by case id."""

    ref: SutRef
    config: SutConfig | None = None
    files: Tree = field(default_factory=dict)
    image: ImageSpec | None = None  # with None, each case's image is used
    prepared: Mapping[str, Prepared] = field(default_factory=dict)


def find_sut(bench: Bench | BenchReading, name: str | None) -> Sut:
    """Find the SUT that `--sut` means: a built-in one, one of the bench's, or a folder."""
    if name is None:
        name = bench.default_sut
    bundled = bundled_suts(bench.folder)
    known = [*bundled, *BUILT_IN_SUTS]
    listing = f"SUTs of this bench: {', '.join(known)}. Or give a folder that holds a sut.toml."
    if name is None:
        raise CodegenieError(f"{bench.folder} has no default_sut: name one with --sut or --sut-cmd.", listing)
    if name == "noop":
        return Sut(SutRef(name=name, kind="noop", given_as="--sut", reference=name))
    if name == "oracle":
        fixes = {case.id: reference_fix(case) for case in bench.cases}
        return Sut(SutRef(name=name, kind="oracle", given_as="--sut", reference=name), prepared=fixes)
    folder = bundled.get(name) or sut_folder(name)
    if not (folder / "sut.toml").is_file():
        raise SutNotFound(f"Unknown SUT {name!r}{did_you_mean(name, known)}.", listing)
    if bench.folder.resolve().is_relative_to(folder.resolve()):
        raise BenchInvalid(
            f"The SUT's folder {folder} contains the bench, so the SUT would see the expected answers.",
            "Move sut.toml and the SUT's files into a folder of their own.",
        )
    return load_sut(folder, name)


def bundled_suts(bench: Path) -> dict[str, Path]:
    """Return the folders of the SUTs under a bench's suts/, by name."""
    return {path.parent.name: path.parent for path in sorted(bench.glob("suts/*/sut.toml"))}


def sut_folder(reference: str) -> Path:
    """Return the folder that a path means. The path may name the folder, or the sut.toml in it."""
    return Path(reference.removesuffix("sut.toml"))


def load_sut(folder: Path, reference: str) -> Sut:
    """Load the SUT in a folder. `reference` is what the user gave to name it."""
    path = folder / "sut.toml"
    config = validate(SutConfig, read_toml(path, BenchInvalid), path, BenchInvalid)
    files = snapshot(folder)
    name = printable(folder.resolve().name)
    ref = SutRef(name=name, kind="command", given_as="--sut", reference=printable(reference))
    return Sut(ref, config, files, config.image_spec(path, files))


def command_sut(command: str) -> Sut:
    """Make the SUT that `--sut-cmd` means."""
    config = validate(SutConfig, {"command": command}, "--sut-cmd", CodegenieError)
    return Sut(SutRef(name="sut-cmd", kind="command", given_as="--sut-cmd", reference=command), config)


def reference_fix(case: Case) -> Prepared:
    """Return the oracle's answer to a case."""
    removed = dict.fromkeys(case.spec.solution_removes)
    return Prepared({**removed, **below(case.expected, "solution")})
