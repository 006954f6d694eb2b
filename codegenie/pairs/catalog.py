"""Load the catalogs of a corpus, one for each slice, and select pairs from them."""

import re
from dataclasses import dataclass
from pathlib import Path

from codegenie.benches.validation import validate
from codegenie.core.errors import BenchInvalid, BenchNotFound, CodegenieError
from codegenie.core.files import read_toml
from codegenie.pairs.models import NAME_PATTERN, VOCABULARY_VERSION, Pair

CATALOG = "catalog.toml"
_SEE_DOCS = "Correct it: docs/pairs.md lists the fields."
_ONLY_PAIRS = "Begin each pair with [[pair]], and put nothing but `vocabulary` above the first."


class PairInvalid(BenchInvalid):
    """A catalog, a recipe or a pair's files are malformed."""


@dataclass(frozen=True)
class ListedPair:
    """A pair, and the catalog that lists it."""

    pair: Pair
    catalog: Path

    @property
    def key(self) -> str:
        """The pair's name in the whole corpus: `<slice>.<id>`."""
        return f"{self.catalog.parent.name}.{self.pair.id}"

    def case_id(self, side: str) -> str:
        """Return the id of the case that holds one side. It names the side, but no SUT sees a case's id."""
        return f"{self.key}.{side}"

    def invalid(self, problem: str, remedy: str = _SEE_DOCS) -> PairInvalid:
        """Build an error that names the catalog and the pair."""
        return PairInvalid(f"{self.catalog}: pair {self.pair.id}: {problem}", remedy)


def load_catalog(path: Path) -> list[ListedPair]:
    """Read a catalog, or a file of recipes, which has the same form."""
    fields = read_toml(path, PairInvalid)
    version = fields.pop("vocabulary", VOCABULARY_VERSION)
    tables = fields.pop("pair", [])
    if version != VOCABULARY_VERSION:
        raise PairInvalid(
            f"{path} uses vocabulary {version!r}, and this codegenie knows {VOCABULARY_VERSION}.",
            "Upgrade codegenie.",
        )
    if fields or not isinstance(tables, list):
        unexpected = next(iter(fields), "pair")
        raise PairInvalid(f"{path} has an unexpected key {unexpected!r}.", _ONLY_PAIRS)
    by_id: dict[str, ListedPair] = {}
    for number, table in enumerate(tables, start=1):
        listed = ListedPair(_validate_pair(path, number, table), path)
        folded_id = listed.pair.id.lower()  # ids name folders, and some file systems fold case
        if folded_id in by_id:
            raise listed.invalid("an earlier pair has the same id.", "Rename one of them.")
        by_id[folded_id] = listed
    return list(by_id.values())


def _validate_pair(path: Path, number: int, table: object) -> Pair:
    name = f"number {number}"
    if isinstance(table, dict) and table.get("id"):
        name = table["id"]
    try:
        return validate(Pair, table, f"{path}: pair {name}", PairInvalid)
    except PairInvalid as error:
        raise PairInvalid(error.problem, _SEE_DOCS) from error


def check_slice_name(name: str) -> None:
    """Refuse a name that cannot be both a folder of the corpus and part of a case's id."""
    if not re.fullmatch(NAME_PATTERN, name) or name.lower() in ("all", "suts", "cassettes"):
        raise PairInvalid(
            f"{name!r} cannot name a slice.",
            "Use up to 56 letters, digits, - and _, but not all, suts or cassettes.",
        )


def catalogs_in(corpus: Path) -> dict[str, Path]:
    """Return the catalogs of a corpus, by the name of their slice."""
    return {path.parent.name: path for path in sorted(corpus.glob(f"*/{CATALOG}"))}


def select(
    corpus: Path, slice_name: str = "all", profile: str = "all", split: str = "all"
) -> list[ListedPair]:
    """Return the pairs of a corpus that pass the filters. An empty selection is an error."""
    selected = []
    for catalog in _chosen_catalogs(corpus, slice_name):
        for listed in load_catalog(catalog):
            if profile in ("all", listed.pair.provenance) and split in ("all", listed.pair.split):
                selected.append(listed)
    if not selected:
        raise CodegenieError(
            f"No pair has slice {slice_name}, profile {profile} and split {split}.",
            "Widen --slice, --profile or --split.",
        )
    return selected


def _chosen_catalogs(corpus: Path, slice_name: str) -> list[Path]:
    catalogs = catalogs_in(corpus)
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
    return [catalogs[name] for name in chosen]
