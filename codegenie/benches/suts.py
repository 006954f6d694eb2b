"""The system under test: a folder, one command, a ready agent, or answers that are known in advance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegenie.benches.agents import READY_AGENTS
from codegenie.benches.bench import Bench, BenchReading
from codegenie.benches.cases import Case
from codegenie.benches.config import GatewayConfig, SutConfig, snapshot
from codegenie.benches.requirements import with_requirements
from codegenie.benches.upstream import points_upstream
from codegenie.benches.validation import did_you_mean, validate
from codegenie.core.digests import value_digest
from codegenie.core.environment import SOLUTION_PATCH
from codegenie.core.errors import BenchInvalid, CodegenieError, SutNotFound
from codegenie.core.files import read_toml
from codegenie.core.record import SutRef
from codegenie.core.tree import Entry, Tree, below, printable, tree_digest
from codegenie.sandbox.base import ImageSpec

BUILT_IN_SUTS = ("noop", "oracle")
MAX_MODEL_NAME = 200


class ModelMissing(CodegenieError):
    """A SUT calls a model, and neither the SUT nor the operator says which."""


@dataclass(frozen=True)
class Prepared:
    """An answer that needs no container: changes to the input (None deletes), or why there are none."""

    delta: Mapping[str, Entry | None] = field(default_factory=dict)
    problem: str | None = None
    leniency: tuple[str, ...] = ()  # a sentence for each way in which a patch was not taken as written
    patch: str | None = None  # a patch that waits for the case's environment, which makes its workspace
    pointers: str | None = None  # the digest of an expected/ whose reference fix is still to be fetched


@dataclass(frozen=True)
class Sut:
    """A system under test. It either runs as its `config` says, or has `prepared` answers, by case id."""

    ref: SutRef
    config: SutConfig | None = None
    files: Tree = field(default_factory=dict)
    image: ImageSpec | None = None  # with None, each case's image is used
    prepared: Mapping[str, Prepared] = field(default_factory=dict)
    agent: str | None = None  # the name of a ready agent, whose layer is added to the image

    def image_for(self, case: Case) -> ImageSpec:
        """Return the image in which this SUT works on a case."""
        return replace(self.image or case.sut_image, agent=self.agent)


def find_sut(bench: Bench | BenchReading, name: str | None, model: str | None = None) -> Sut:
    """Find the SUT that `--sut` and `--model` mean.

    A name is a built-in SUT, or else one of the bench's, or else a folder, or else a ready agent.
    """
    if name is None:
        name = bench.default_sut
    if name is None:
        problem = f"{bench.folder} has no default_sut: name one with --sut or --sut-cmd."
        raise CodegenieError(problem, _listing(bench.folder))
    if name in BUILT_IN_SUTS:
        return with_model(_built_in_sut(bench, name), model)
    folder = folder_of_sut(bench.folder, name)
    if folder is None and name in READY_AGENTS:
        return _ready_agent(name, model)
    if folder is None:
        hint = did_you_mean(name, known_suts(bench.folder))
        raise SutNotFound(f"Unknown SUT {name!r}{hint}.", _listing(bench.folder))
    if bench.folder.resolve().is_relative_to(folder.resolve()):
        raise BenchInvalid(
            f"The SUT's folder {folder} contains the bench, so the SUT would see the expected answers.",
            "Move sut.toml and the SUT's files into a folder of their own.",
        )
    return with_model(load_sut(folder, name), model)


def with_model(sut: Sut, model: str | None) -> Sut:
    """Return the SUT that may call `model` and no other. With None, its sut.toml must list the models."""
    config = sut.config
    if config is None or config.gateway is None:
        if model is None:
            return sut
        raise CodegenieError(
            f"--model was given, but the SUT {sut.ref.name} calls no model.",
            f"Drop --model, or choose a SUT that calls one: {', '.join(READY_AGENTS)},"
            " or a folder whose sut.toml has a [gateway] table.",
        )
    if model is None:
        if config.gateway.models:
            return sut
        raise ModelMissing(
            f"The SUT {sut.ref.name} calls a model, and none is named.",
            "Give --model NAME, or list models under [gateway] in its sut.toml.",
        )
    _require_model_name(model)
    config = config.model_copy(update={"gateway": GatewayConfig(models=(model,))})
    return replace(sut, ref=sut.ref.model_copy(update={"model": model}), config=config)


def _require_model_name(model: str) -> None:
    is_one_word = model.isprintable() and model.split() == [model]
    if not is_one_word or model.startswith("-") or len(model) > MAX_MODEL_NAME:
        raise CodegenieError(
            f"--model {model[:80]!r} is not the name of a model.",
            f"Spell it as the upstream does, with no spaces and at most {MAX_MODEL_NAME} characters.",
        )


def _built_in_sut(bench: Bench | BenchReading, name: str) -> Sut:
    if name == "noop":
        return Sut(SutRef(name=name, kind="noop", given_as="--sut", reference=name))
    fixes = {case.id: reference_fix(case) for case in bench.cases}
    return Sut(SutRef(name=name, kind="oracle", given_as="--sut", reference=name), prepared=fixes)


def _ready_agent(name: str, model: str | None) -> Sut:
    agent = READY_AGENTS[name]
    if model is None:
        model = agent.default_model
    if model is None:
        raise ModelMissing(
            f"The ready agent {name} has no default model.",
            f"Name the one that it is to call: --sut {name} --model NAME.",
        )
    _require_model_name(model)
    ref = SutRef(
        name=name, kind="command", given_as="--sut", reference=name, version=agent.version, model=model
    )
    return Sut(ref, agent.config(model), agent.files(), agent=name)


def known_suts(bench: Path) -> list[str]:
    """Return every name that `--sut` takes on this bench."""
    return list(dict.fromkeys([*bundled_suts(bench), *BUILT_IN_SUTS, *READY_AGENTS]))


def _listing(bench: Path) -> str:
    own = [*bundled_suts(bench), *BUILT_IN_SUTS]
    return (
        f"SUTs of this bench: {', '.join(own)}. Ready agents: {', '.join(READY_AGENTS)}."
        " Or give a folder that holds a sut.toml."
    )


def folder_of_sut(bench: Path, reference: str) -> Path | None:
    """Return the folder with a sut.toml that `--sut` means, if it means one."""
    if reference in BUILT_IN_SUTS:
        return None
    # A path may name the folder, or the sut.toml in it.
    folder = bundled_suts(bench).get(reference) or Path(reference.removesuffix("sut.toml"))
    if not (folder / "sut.toml").is_file():
        return None
    return folder


def name_of_sut(bench: Path, reference: str) -> str:
    """Return the name under which records list the SUT that `--sut` means."""
    folder = folder_of_sut(bench, reference)
    if folder is None:
        return reference
    return _name_of(folder)


def _name_of(folder: Path) -> str:
    return printable(folder.resolve().name)


def bundled_suts(bench: Path) -> dict[str, Path]:
    """Return the folders of the SUTs under a bench's suts/, by name."""
    return {path.parent.name: path.parent for path in sorted(bench.glob("suts/*/sut.toml"))}


def load_sut(folder: Path, reference: str) -> Sut:
    """Load the SUT in a folder. `reference` is what the user gave to name it."""
    path = folder / "sut.toml"
    config = validate(SutConfig, read_toml(path, BenchInvalid), path, BenchInvalid)
    config = with_requirements(config, path, BenchInvalid)
    files = snapshot(folder)
    ref = SutRef(name=_name_of(folder), kind="command", given_as="--sut", reference=printable(reference))
    return Sut(ref, config, files, config.image_spec(path, files))


def command_sut(command: str) -> Sut:
    """Make the SUT that `--sut-cmd` means."""
    config = validate(SutConfig, {"command": command}, "--sut-cmd", CodegenieError)
    return Sut(SutRef(name="sut-cmd", kind="command", given_as="--sut-cmd", reference=command), config)


def patch_text(file: Entry) -> str:
    """Return a patch file as text, from which `raw` gives its bytes again."""
    return file.read().decode("utf-8-sig", errors="surrogateescape")


def reference_fix(case: Case) -> Prepared:
    """Return the oracle's answer to a case. A patch or a pointer waits until the case has been set up."""
    if points_upstream(case):
        return Prepared(pointers=value_digest([tree_digest(case.expected), case.spec.solution_removes]))
    if SOLUTION_PATCH in case.expected:
        return Prepared(patch=patch_text(case.expected[SOLUTION_PATCH]))
    removed = dict.fromkeys(case.spec.solution_removes)
    return Prepared({**removed, **below(case.expected, "solution")})
