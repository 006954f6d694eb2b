"""Add harvested pairs to a slice. A catalog only grows: what it already holds stays byte for byte."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import FileLock
from pydantic import Field

from codegenie.core.files import replacing
from codegenie.core.model import Model
from codegenie.core.tree import digest_of
from codegenie.pairs.catalog import CATALOG, Listed, PairInvalid, check_slice_name, load_catalog
from codegenie.pairs.harvest.cut import Cut, cut
from codegenie.pairs.harvest.upstream import FetchFailed, Upstream, is_remote
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.sides import Sides, read_vendored, write_folder
from codegenie.pairs.vocabulary import VERSION
from codegenie.sandbox.assets import user_cache


class Harvested(Model):
    """What became of one recipe. It is not `added` when the catalog already had its id."""

    kind: Literal["pair_harvest"] = "pair_harvest"
    id: str
    catalog: Path
    added: bool
    function: str | None = None
    lines: dict[SideName, tuple[int, int]] = Field(
        default_factory=dict
    )  # upstream, and so in the excerpt too
    unchanged: bool = False


def harvest(recipes_file: Path, corpus: Path, slice_name: str) -> list[Harvested]:
    """Harvest each recipe whose id is new to the slice. If one of them fails, none is added."""
    check_slice_name(slice_name)
    recipes = load_catalog(recipes_file)
    if not recipes:
        raise PairInvalid(f"{recipes_file} holds no [[pair]].", "docs/pairs.md has an example.")
    catalog = corpus / slice_name / CATALOG
    lock = user_cache() / "pairs" / f"{digest_of(os.fsencode(catalog.resolve()))[-32:]}.lock"
    with FileLock(lock):
        known = {listed.pair.id.lower() for listed in load_catalog(catalog)} if catalog.exists() else set()
        cuts = dict(_cut_all([listed for listed in recipes if listed.pair.id.lower() not in known]))
        if cuts:
            _write(catalog, [done.sides for done in cuts.values()])
    return [_summary(listed.pair.id, catalog, cuts.get(listed.pair.id)) for listed in recipes]


def _summary(pair_id: str, catalog: Path, done: Cut | None) -> Harvested:
    if done is None:
        return Harvested(id=pair_id, catalog=catalog, added=False)
    lines = {
        side: (min(span[0] for span in spans), max(span[-1] for span in spans))
        for side, spans in done.located.lines.items()
    }
    return Harvested(
        id=pair_id,
        catalog=catalog,
        added=True,
        function=done.located.function,
        lines=lines,
        unchanged=done.unchanged,
    )


def _cut_all(recipes: list[Listed]) -> Iterator[tuple[str, Cut]]:
    upstream = Upstream()
    upstream.prefetch(listed.pair.recipe for listed in recipes if listed.pair.recipe)
    for listed in recipes:
        try:
            yield listed.pair.id, cut(listed, upstream)
        except FetchFailed as error:
            raise listed.invalid(error.problem, error.remedy) from error


def _write(catalog: Path, pairs: list[Sides]) -> None:
    before = catalog.read_bytes() if catalog.exists() else f"vocabulary = {VERSION}\n".encode()
    added = "".join("\n" + tomlkit.dumps({"pair": [_table(sides.listed, catalog)]}) for sides in pairs)
    after = before + added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    try:
        tomllib.loads(after.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise PairInvalid(f"Cannot add to {catalog}: {error}.", "Write its pairs as [[pair]].") from error
    unwritten = [
        sides for sides in pairs if sides.listed.pair.vendored and not _already_there(sides, catalog)
    ]
    catalog.parent.mkdir(parents=True, exist_ok=True)
    for sides in unwritten:
        files = {f"{side}/{path}": data for side, tree in sides.files.items() for path, data in tree.items()}
        write_folder(catalog.parent / sides.listed.pair.id, files)
    with replacing(catalog, 0o666) as file:
        file.write(after)


def _already_there(sides: Sides, catalog: Path) -> bool:
    """An interrupted harvest leaves the right files. Any others are somebody's work."""
    folder = catalog.parent / sides.listed.pair.id
    if folder.exists() and read_vendored(Listed(sides.listed.pair, catalog)).files != sides.files:
        raise sides.listed.invalid(f"{folder} exists and holds other files.", "Move it, or change the id.")
    return folder.exists()


def _table(listed: Listed, catalog: Path) -> dict[str, Any]:
    table = listed.pair.model_dump(mode="json", exclude_defaults=True)
    repo = table["recipe"].get("repo")
    if repo and not is_remote(repo):
        source = (listed.catalog.parent / repo).resolve()
        table["recipe"]["repo"] = os.path.relpath(source, catalog.parent.resolve())
    return table
