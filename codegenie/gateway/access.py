"""The gateway's part of a plan: who may call which models, and which cassettes hold the replies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.tree import Entry, tree_digest
from codegenie.gateway.cassettes import MAX_CASSETTE_BYTES, Cassette, Label
from codegenie.gateway.notices import Notices
from codegenie.gateway.policy import searches_the_web
from codegenie.gateway.settings import Gateway, Role

_CALLER = {"sut": "The SUT", "rubric": "The rubric"}
_CONFIG_FILE = {"sut": "sut.toml", "rubric": "bench.toml"}


class Slot(NamedTuple):
    """One container that may call a model. Each slot has a cassette of its own."""

    role: Role
    case_id: str
    repeat: int


@dataclass(frozen=True)
class Access:
    """The model calls that a run allows.

    `models` holds only the roles that asked for the gateway. `cassettes` is keyed by `Slot`, lies below
    `root`, and is empty in a live run.
    """

    settings: Gateway
    models: Mapping[Role, tuple[str, ...]]
    root: Path
    cassettes: Mapping[tuple[Role, str, int], Cassette]
    notices: Notices = field(default_factory=Notices, compare=False)

    def key(self, role: Role, case_id: str, repeats: int) -> list[object]:
        """Say where a role's replies come from, for a cache key. A recording counts as a live run."""
        if role not in self.models:
            return []
        if self.settings.mode != "replay":
            return ["upstream", self.settings.upstream, *self.settings.allowed_parameters]
        cassettes = [self.cassettes[role, case_id, repeat] for repeat in range(1, repeats + 1)]
        return ["replay", [cassette.digest for cassette in cassettes], *self.settings.allowed_parameters]

    def corpus_digest(self) -> str:
        """Return the digest of the cassettes that the run replayed, or that it has recorded."""
        tree: dict[str, Entry] = {}
        for cassette in self.cassettes.values():
            entry = cassette.entry
            if self.settings.mode == "record":
                entry = _hash_cassette(cassette.path)
            if entry is not None:
                tree[cassette.path.relative_to(self.root).as_posix()] = entry
        return tree_digest(tree)


def plan_access(
    settings: Gateway,
    models: Mapping[Role, tuple[str, ...]],
    bench: Bench,
    sut_name: str,
    tasks: list[tuple[Case, str]],
    repeats: int,
) -> Access:
    """Check that every call could be served. `tasks` pairs each case with the digest of its SUT's task."""
    for role, allowed in models.items():
        _check_models(settings, role, allowed)
    root = Path(settings.cassette_root or bench.folder / "cassettes")
    if settings.mode == "live":
        if settings.cassette_root:
            warn("gateway.no_cassettes", "--cassette-root has no effect without --gateway record or replay.")
        return Access(settings, models, root, cassettes={})

    cassettes: dict[Slot, Cassette] = {}
    for case, task in tasks:
        folder = root / (case.spec.cassette_path or case.id)
        pin = case.spec.cassette_canary_pin
        label = Label(task_class=case.spec.task_class, case_id=case.id, canary_pin=pin, task=task)
        for slot in _slots(list(models), case, repeats):
            file_name = f"{quote(sut_name, safe='')}.{slot.repeat}.{slot.role}.jsonl"
            cassettes[slot] = Cassette(folder / file_name, label)
    _refuse_shared_files(cassettes)
    if settings.mode == "replay":
        for slot, cassette in cassettes.items():
            cassettes[slot] = _ready_to_replay(slot, cassette)
    return Access(settings, models, root, dict(cassettes.items()))


def _slots(roles: list[Role], case: Case, repeats: int) -> Iterator[Slot]:
    for role in roles:
        for repeat in range(1, repeats + 1):
            yield Slot(role, case.id, repeat)


def _check_models(settings: Gateway, role: Role, models: tuple[str, ...]) -> None:
    if settings.mode != "replay" and not settings.upstream:
        raise CodegenieError(
            f"{_CALLER[role]} calls a model ({', '.join(models)}), and no upstream is named.",
            "Give --upstream URL, such as https://api.openai.com/v1, or run with --gateway replay.",
        )
    for model in models:
        if searches_the_web(model):
            raise CodegenieError(
                f"{_CALLER[role]} asks for the model {model!r}, which by its name searches the web.",
                f"Choose another model, with --model or under [gateway] in {_CONFIG_FILE[role]}.",
            )


def _refuse_shared_files(cassettes: Mapping[Slot, Cassette]) -> None:
    owners: dict[Path, str] = {}
    for slot, cassette in cassettes.items():
        owner = owners.setdefault(cassette.path, slot.case_id)
        if owner != slot.case_id:
            raise CodegenieError(
                f"The cases {owner} and {slot.case_id} would share the cassette {cassette.path}.",
                "Give each case its own cassette_path.",
            )


def _ready_to_replay(slot: Slot, cassette: Cassette) -> Cassette:
    """Hash a cassette and read it once, so that a damaged one is an error before any container starts."""
    cassette = replace(cassette, entry=_hash_cassette(cassette.path))
    # A rubric's cassette may be missing, since the rubric is not called when the SUT has failed.
    if cassette.entry is None and slot.role == "sut":
        attempt = slot.case_id
        if slot.repeat > 1:
            attempt += f", repeat {slot.repeat}"
        raise CodegenieError(
            f"There is no cassette for {attempt}: {cassette.path}.",
            "Record it with --gateway record --upstream URL, or check --cassette-root and --cases.",
        )
    cassette.load()
    return cassette


def _hash_cassette(path: Path) -> Entry | None:
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_CASSETTE_BYTES:
        raise CodegenieError(
            f"The cassette {path} is larger than {MAX_CASSETTE_BYTES // 2**20} MiB.", "Record a shorter run."
        )
    return Entry.at(path)
