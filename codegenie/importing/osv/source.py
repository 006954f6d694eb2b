"""From advisories, and perhaps recipes, to the candidates of an import."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from codegenie.benches.drafts import BenchDraft
from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.importing.osv import authored, inferred
from codegenie.importing.osv.advisories import Advisory, advisory_files, read_advisory
from codegenie.importing.osv.recipes import read_recipe, recipe_folders
from codegenie.importing.provenance import licence_near, origin_of
from codegenie.importing.source import Candidate, Source, TriedCandidate, selected
from codegenie.mining.rewriting import Rewriter

_README = """\
# {name}

`codegenie import osv` made these cases from advisories. Each gives the SUT a release of a library and a
report, and passes if the hidden tests and the library's own suite do.

- The fixes are public, so a model may know them. `--cases since:DATE` runs those fixed after its training.
- The cases hold no code of the libraries. They point at source releases, which a run downloads into the
  cache. Each case's metadata has its advisory and its library's licence.
- A case without a recipe has its advisory's text as the report. Read it in `codegenie case review`.
"""


def read_source(
    path: Path,
    name: str,
    globs: Sequence[str],
    licence: str | None,
    recipes: Path | None,
    rewriter: Rewriter | None,
) -> Source:
    """Find what `globs` select for the bench `name`: recipes if there are any, or else advisories."""
    advisories: dict[Path, Advisory] = {}
    unreadable: dict[str, Candidate] = {}
    for file in advisory_files(path):
        try:
            advisories[file] = read_advisory(file)
        except CodegenieError as error:
            if file == path:
                raise
            unreadable[file.stem] = Candidate.refused(file.stem, str(error))
    candidates: list[Candidate | TriedCandidate]
    if recipes:
        candidates = list(_of_recipes(recipes, list(advisories.values()), globs))
    else:
        candidates = list(_of_advisories(advisories, unreadable, globs, rewriter))
    place = path.resolve()
    licence = licence or licence_near(place, "advisories")
    bench = BenchDraft(name=name, readme=_README.format(name=name))
    return Source(origin_of(place), licence, bench, candidates)


def _of_advisories(
    advisories: dict[Path, Advisory],
    unreadable: dict[str, Candidate],
    globs: Sequence[str],
    rewriter: Rewriter | None,
) -> Iterator[Candidate | TriedCandidate]:
    """A glob may match any id of an advisory, or its package."""
    names = [name for advisory in advisories.values() for name in _names_of(advisory)]
    chosen = selected([*names, *unreadable], globs)
    yield from (candidate for name, candidate in unreadable.items() if name in chosen)
    first_records: dict[tuple[str, str], Path] = {}  # by package and id, since databases repeat each other
    for file, advisory in advisories.items():
        if chosen.isdisjoint(_names_of(advisory)):
            continue
        marks = [((advisory.package or "").lower(), each) for each in advisory.ids]
        first = next((first_records[mark] for mark in marks if mark in first_records), None)
        if first:
            name = advisory.id
            if name == advisories[first].id:  # The id stands for the first, which may be imported.
                name = str(file)
            yield Candidate.refused(name, f"{first} has the same flaw")
            continue
        if advisory.spans() and not advisory.withdrawn:
            first_records |= dict.fromkeys(marks, file)
        made_from = value_digest([advisory.model_dump(), rewriter and rewriter.model])
        yield TriedCandidate(advisory.id, made_from, partial(inferred.draft_of, advisory, rewriter))


def _names_of(advisory: Advisory) -> list[str]:
    if advisory.package is None:
        return list(advisory.ids)
    return [*advisory.ids, advisory.package, advisory.package.lower()]


def _of_recipes(
    root: Path, advisories: Sequence[Advisory], globs: Sequence[str]
) -> Iterator[Candidate | TriedCandidate]:
    folders = recipe_folders(root)
    chosen = selected([folder.name for folder in folders], globs)
    for folder in folders:
        if folder.name not in chosen:
            continue
        try:
            recipe = read_recipe(folder)
        except CodegenieError as error:
            yield Candidate.refused(folder.name, str(error))
            continue
        wanted = recipe.keys.advisory.casefold()
        records = [
            each for each in advisories if wanted in map(str.casefold, each.ids) and not each.withdrawn
        ]
        advisory = next(iter(records), None)
        yield TriedCandidate(folder.name, recipe.digest, partial(authored.draft_of, recipe, advisory))
