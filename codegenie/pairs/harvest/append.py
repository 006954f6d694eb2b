"""Add harvested pairs to a slice. A catalog only grows: what it already holds stays byte for byte."""

import os
import tempfile
import tomllib
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import FileLock
from pydantic import Field

from codegenie.core.files import replacing
from codegenie.core.model import Model
from codegenie.core.tree import digest_of
from codegenie.pairs.catalog import CATALOG, ListedPair, PairInvalid, check_slice_name, load_catalog
from codegenie.pairs.harvest.cut import Cut, cut
from codegenie.pairs.harvest.upstream import FetchFailed, Upstream, is_remote
from codegenie.pairs.models import VOCABULARY_VERSION
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.sides import Files, Sides, read_vendored
from codegenie.sandbox.assets import user_cache


class Harvested(Model):
    """What became of one recipe. It is not `added` when the catalog already had its id.

    `lines` are the first and last chosen line of each side, both upstream and in the excerpt.
    """

    kind: Literal["pair_harvest"] = "pair_harvest"
    id: str
    catalog: Path
    added: bool
    function: str | None = None
    lines: dict[SideName, tuple[int, int]] = Field(default_factory=dict)
    unchanged: bool = False


def harvest(recipes_file: Path, corpus: Path, slice_name: str) -> list[Harvested]:
    """Harvest each recipe whose id is new to the slice. If one of them fails, none is added."""
    check_slice_name(slice_name)
    recipes = load_catalog(recipes_file)
    if not recipes:
        raise PairInvalid(f"{recipes_file} holds no [[pair]].", "docs/pairs.md has an example.")
    catalog = corpus / slice_name / CATALOG
    with _lock_for(catalog):
        known_ids = _folded_ids(catalog)
        new_recipes = [listed for listed in recipes if listed.pair.id.lower() not in known_ids]
        cuts = _cut_all(new_recipes)
        if cuts:
            _add_to_slice(catalog, [pair_cut.sides for pair_cut in cuts.values()])
    return [_summary(listed.pair.id, catalog, cuts.get(listed.pair.id)) for listed in recipes]


def _lock_for(catalog: Path) -> FileLock:
    """Return the catalog's lock. It lies in the user's cache, so that the corpus gets no stray file."""
    path_digest = digest_of(os.fsencode(catalog.resolve()))
    return FileLock(user_cache() / "pairs" / f"{path_digest[-32:]}.lock")


def _folded_ids(catalog: Path) -> set[str]:
    if not catalog.exists():
        return set()
    return {listed.pair.id.lower() for listed in load_catalog(catalog)}


def _cut_all(recipes: list[ListedPair]) -> dict[str, Cut]:
    upstream = Upstream()
    upstream.prefetch(listed.pair.recipe for listed in recipes if listed.pair.recipe)
    cuts = {}
    for listed in recipes:
        try:
            cuts[listed.pair.id] = cut(listed, upstream)
        except FetchFailed as error:
            raise listed.invalid(error.problem, error.remedy) from error
    return cuts


def _summary(pair_id: str, catalog: Path, pair_cut: Cut | None) -> Harvested:
    if pair_cut is None:
        return Harvested(id=pair_id, catalog=catalog, added=False)
    lines = {}
    for side, spans in pair_cut.located.lines.items():
        first = min(span[0] for span in spans)
        last = max(span[-1] for span in spans)
        lines[side] = (first, last)
    return Harvested(
        id=pair_id,
        catalog=catalog,
        added=True,
        function=pair_cut.located.function,
        lines=lines,
        unchanged=pair_cut.unchanged,
    )


def _add_to_slice(catalog: Path, pairs: list[Sides]) -> None:
    """Check everything, then write the vendored pairs' folders, and write the catalog last."""
    content = _extended_catalog(catalog, pairs)
    vendored = [sides for sides in pairs if sides.listed.pair.vendored]
    unwritten = [sides for sides in vendored if not _is_already_written(sides, catalog)]
    catalog.parent.mkdir(parents=True, exist_ok=True)
    for sides in unwritten:
        files = {}
        for side, side_files in sides.files.items():
            for path, source in side_files.items():
                files[f"{side}/{path}"] = source
        _write_folder(catalog.parent / sides.listed.pair.id, files)
    with replacing(catalog, 0o666) as file:
        file.write(content)


def _write_folder(folder: Path, files: Files) -> None:
    """Create a folder that appears only once it is whole."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        for path, content in files.items():
            target = draft / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        draft.rename(folder)


def _extended_catalog(catalog: Path, pairs: list[Sides]) -> bytes:
    existing = f"vocabulary = {VOCABULARY_VERSION}\n".encode()
    if catalog.exists():
        existing = catalog.read_bytes()
    added = ""
    for sides in pairs:
        table = _catalog_table(sides.listed, catalog)
        added += "\n" + tomlkit.dumps({"pair": [table]})
    if b"\r\n" in existing:
        added = added.replace("\n", "\r\n")
    content = existing + added.encode()
    try:
        tomllib.loads(content.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:  # a catalog that says `pair = [...]` cannot be extended
        raise PairInvalid(f"Cannot add to {catalog}: {error}.", "Write its pairs as [[pair]].") from error
    return content


def _catalog_table(listed: ListedPair, catalog: Path) -> dict[str, Any]:
    """Return a pair's fields for `catalog`. A local repository's path is made relative to that file."""
    table = listed.pair.model_dump(mode="json", exclude_defaults=True)
    repo = table["recipe"].get("repo")
    if repo and not is_remote(repo):
        folder = (listed.catalog.parent / repo).resolve()
        table["recipe"]["repo"] = os.path.relpath(folder, catalog.parent.resolve())
    return table


def _is_already_written(sides: Sides, catalog: Path) -> bool:
    """Whether an interrupted harvest left this pair's files. Other files there are somebody's work."""
    folder = catalog.parent / sides.listed.pair.id
    if not folder.exists():
        return False
    written = read_vendored(ListedPair(sides.listed.pair, catalog))
    if written.files != sides.files:
        raise sides.listed.invalid(
            f"{folder} exists and holds other files.", "Move that folder, or change the pair's id."
        )
    return True
