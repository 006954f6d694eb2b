"""The gateway's part of a plan: who may call which models, and from which cassettes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.tree import Entry, tree_digest
from codegenie.gateway.cassettes import MAX_CASSETTE_BYTES, Cassette, Label
from codegenie.gateway.policy import searches_the_web
from codegenie.gateway.settings import Gateway, Role

Slot = tuple[Role, str, int]  # who calls, for which case, in which repeat
_WHO = {"sut": "The SUT", "rubric": "The rubric"}


@dataclass(frozen=True)
class Access:
    """`models` has only the roles that asked for the gateway. A live run has no cassettes."""

    settings: Gateway
    models: Mapping[Role, tuple[str, ...]]
    root: Path
    cassettes: Mapping[Slot, Cassette]

    def key(self, role: Role, case_id: str, repeats: int) -> list[object]:
        """Where a role's replies come from, for a cache key. A recording is a live run that leaves a copy."""
        if role not in self.models:
            return []
        if self.settings.mode != "replay":
            return ["upstream", self.settings.upstream]
        entries = [self.cassettes[role, case_id, repeat].entry for repeat in range(1, repeats + 1)]
        return ["replay", [entry and entry.digest for entry in entries]]

    def corpus_digest(self) -> str:
        """The digest of the cassettes that were replayed, or that are there once they have been recorded."""
        recording = self.settings.mode == "record"
        found = {
            cassette.path.relative_to(self.root).as_posix(): entry
            for cassette in self.cassettes.values()
            if (entry := _entry(cassette.path) if recording else cassette.entry)
        }
        return tree_digest(found)


def plan_access(
    settings: Gateway,
    models: Mapping[Role, tuple[str, ...]],
    bench: Bench,
    sut_name: str,
    tasks: list[tuple[Case, str]],
    repeats: int,
) -> Access:
    """Check that every call could be served. `tasks` has each case with the digest of its SUT's task."""
    for role, allowed in models.items():
        _check(settings, role, allowed)
    if settings.cassette_root and settings.mode == "live":
        warn("gateway.no_cassettes", "--cassette-root has no effect without --gateway record or replay.")
    root = Path(settings.cassette_root or bench.folder / "cassettes")
    cassettes: dict[Slot, Cassette] = {}
    for case, task in tasks if settings.mode != "live" else ():
        pin, folder = case.spec.cassette_canary_pin, root / (case.spec.cassette_path or case.id)
        label = Label(task_class=case.spec.task_class, case_id=case.id, canary_pin=pin, task=task)
        for role in models:
            for repeat in range(1, repeats + 1):
                name = f"{quote(sut_name, safe='')}.{repeat}.{role}.jsonl"
                cassettes[role, case.id, repeat] = Cassette(folder / name, label)
    _require_own_files(cassettes)
    if settings.mode == "replay":
        cassettes = {slot: _found(slot, cassette) for slot, cassette in cassettes.items()}
    return Access(settings, models, root, cassettes)


def _check(settings: Gateway, role: Role, models: tuple[str, ...]) -> None:
    if settings.mode != "replay" and not settings.upstream:
        raise CodegenieError(
            f"{_WHO[role]} calls a model ({', '.join(models)}), and no upstream is named.",
            "Give --upstream URL, such as https://api.openai.com/v1, or run with --gateway replay.",
        )
    if searching := [model for model in models if searches_the_web(model)]:
        raise CodegenieError(
            f"{_WHO[role]} asks for the model {searching[0]!r}, which by its name searches the web.",
            f"Take it out of [gateway] models in {'sut' if role == 'sut' else 'bench'}.toml.",
        )


def _require_own_files(cassettes: Mapping[Slot, Cassette]) -> None:
    owners: dict[Path, str] = {}
    for (_, case_id, _), cassette in cassettes.items():
        if (other := owners.setdefault(cassette.path, case_id)) != case_id:
            raise CodegenieError(
                f"The cases {other} and {case_id} would share the cassette {cassette.path}.",
                "Give each its own cassette_path.",
            )


def _found(slot: Slot, cassette: Cassette) -> Cassette:
    role, case_id, repeat = slot
    cassette = replace(cassette, entry=_entry(cassette.path))
    if cassette.entry is None and role == "sut":  # a judge may never be called
        raise CodegenieError(
            f"There is no cassette for {case_id}{f', repeat {repeat}' * (repeat > 1)}: {cassette.path}.",
            "Record it with --gateway record --upstream URL, or check --cassette-root and --cases.",
        )
    cassette.load()
    return cassette


def _entry(path: Path) -> Entry | None:
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_CASSETTE_BYTES:
        raise CodegenieError(
            f"The cassette {path} is larger than {MAX_CASSETTE_BYTES // 2**20} MiB.", "Record a shorter run."
        )
    return Entry.at(path)
