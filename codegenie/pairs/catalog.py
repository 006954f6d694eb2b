"""Load the catalogs of a corpus, one per slice, and select pairs from them."""

import re
from dataclasses import dataclass
from pathlib import Path

from codegenie.benches.validation import validate
from codegenie.core.errors import BenchInvalid, BenchNotFound, CodegenieError
from codegenie.core.files import read_toml
from codegenie.pairs.models import NAME, Pair
from codegenie.pairs.vocabulary import VERSION

CATALOG = "catalog.toml"
SEE_DOCS = "Correct it: docs/pairs.md lists the fields."
_ONLY_PAIRS = "Begin each pair with [[pair]], and put nothing but `vocabulary` above the first."


class PairInvalid(BenchInvalid):
    """A catalog, a recipe or a pair's files are malformed."""


@dataclass(frozen=True)
class Listed:
    """A pair, and the file that lists it."""

    pair: Pair
    catalog: Path

    @property
    def key(self) -> str:
        """Its name across slices."""
        return f"{self.catalog.parent.name}.{self.pair.id}"

    def case_id(self, side: str) -> str:
        """The case that holds one side. The host knows it; a SUT never sees a case id."""
        return f"{self.key}.{side}"

    def invalid(self, problem: str, remedy: str = SEE_DOCS) -> PairInvalid:
        """An error that names the file and the pair."""
        return PairInvalid(f"{self.catalog}: pair {self.pair.id}: {problem}", remedy)


def load_catalog(path: Path) -> list[Listed]:
    """Read a catalog, or a file of recipes, which has the same form."""
    fields = read_toml(path, PairInvalid)
    version, tables = fields.pop("vocabulary", VERSION), fields.pop("pair", [])
    if version != VERSION:
        raise PairInvalid(
            f"{path} uses vocabulary {version!r}, and this codegenie knows {VERSION}.", "Upgrade codegenie."
        )
    if fields or not isinstance(tables, list):
        raise PairInvalid(f"{path} has an unexpected key {next(iter(fields), 'pair')!r}.", _ONLY_PAIRS)
    found: dict[str, Listed] = {}
    for number, table in enumerate(tables, start=1):
        listed = Listed(_pair(path, number, table), path)
        # Ids name folders, and some file systems fold case.
        if found.setdefault(listed.pair.id.lower(), listed) is not listed:
            raise listed.invalid("an earlier pair has the same id.", "Rename one of them.")
    return list(found.values())


def _pair(path: Path, number: int, table: object) -> Pair:
    name = table.get("id") if isinstance(table, dict) else None
    try:
        return validate(Pair, table, f"{path}: pair {name or f'number {number}'}", PairInvalid)
    except PairInvalid as error:
        raise PairInvalid(error.problem, SEE_DOCS) from error


def check_slice_name(name: str) -> None:
    """Refuse a name that cannot be a folder of the corpus and part of a case id."""
    if not re.fullmatch(NAME, name) or name.lower() in ("all", "suts", "cassettes"):
        raise PairInvalid(
            f"{name!r} cannot name a slice.",
            "Use up to 56 letters, digits, - and _, but not all, suts or cassettes.",
        )


def select(corpus: Path, slice_name: str = "all", profile: str = "all", split: str = "all") -> list[Listed]:
    """The pairs of a corpus that pass the filters. An empty selection is an error."""
    catalogs = {path.parent.name: path for path in sorted(corpus.glob(f"*/{CATALOG}"))}
    if not catalogs:
        raise BenchNotFound(
            f"{corpus} holds no <slice>/{CATALOG}.",
            "Give --bench-root the folder that holds pairs/, or make a slice with `codegenie pairs harvest`.",
        )
    chosen = [name for name in catalogs if slice_name.lower() in ("all", name.lower())]
    if not chosen:
        raise CodegenieError(
            f"{corpus} has no slice {slice_name!r}.", f"Choose from: {', '.join(catalogs)}, all."
        )
    for name in chosen:
        check_slice_name(name)
    selected = [
        listed
        for name in chosen
        for listed in load_catalog(catalogs[name])
        if profile in ("all", listed.pair.provenance) and split in ("all", listed.pair.split)
    ]
    if not selected:
        raise CodegenieError(
            f"No pair has slice {slice_name}, profile {profile} and split {split}.", "Widen the selection."
        )
    return selected
