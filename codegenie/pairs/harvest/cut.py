"""Turn a recipe into the two sides of a pair, in memory."""

from dataclasses import dataclass, replace

from codegenie.pairs.catalog import ListedPair
from codegenie.pairs.harvest.excerpt import excerpt, without_tells
from codegenie.pairs.harvest.locate import Located, locate
from codegenie.pairs.harvest.redact import redact
from codegenie.pairs.harvest.upstream import Upstream
from codegenie.pairs.models import SIDES, Row
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.sides import Sides, code_lines, require_parsable, resolve


@dataclass(frozen=True)
class Cut:
    """A harvested pair. Its commits are pinned, and its rows name the function that was found."""

    sides: Sides
    located: Located

    @property
    def unchanged(self) -> bool:
        """Whether the fix lies outside the chosen lines, which often means that the recipe is wrong."""
        return self._chosen_code("vulnerable") == self._chosen_code("fixed")

    def _chosen_code(self, side: SideName) -> list[list[bytes]]:
        [source] = self.sides.files[side].values()
        lines = source.split(b"\n")
        code_of_span: dict[range, list[bytes]] = {}
        for span in set(self.located.lines[side]):  # in minified code, many functions share one long line
            chosen = lines[span[0] - 1 : span[-1]]
            code_of_span[span] = code_lines(b"\n".join(chosen))
        return [code_of_span[span] for span in self.located.lines[side]]


def cut(listed: ListedPair, upstream: Upstream) -> Cut:
    """Fetch a recipe's file twice, and cut both copies down to the chosen code.

    Raises FetchFailed when the code cannot be had, and PairInvalid when the recipe does not fit it.
    """
    if listed.pair.recipe is None:
        raise listed.invalid("it has no [pair.recipe] to harvest.")
    fetched = upstream.fetch(listed.pair.recipe, listed.catalog.parent)
    recipe = fetched.pinned_recipe
    # Both sides get the vulnerable side's file name, since a new name would tell them apart.
    path = recipe.path
    sources = {}
    for side in SIDES:
        require_parsable(listed, side, {path: fetched.sources[side]})
        sources[side] = without_tells(path, fetched.sources[side])
    located = locate(listed, recipe, sources)
    files = {}
    for side in SIDES:
        kept = excerpt(path, sources[side], located.lines[side])
        files[side] = {path: redact(kept)}
    rows = tuple(_with_function(row, located.function) for row in listed.pair.expected)
    pair = listed.pair.model_copy(update={"recipe": recipe, "expected": rows})
    sides = resolve(replace(listed, pair=pair), files)
    _require_resolved_rows(sides)
    return Cut(sides, located)


def _with_function(row: Row, function: str | None) -> Row:
    if row.function:
        return row
    return row.model_copy(update={"function": function})


def _require_resolved_rows(sides: Sides) -> None:
    for side in SIDES:
        for target in sides.labels[side].targets:
            if target.unresolved:
                raise sides.listed.invalid(
                    f"the row's function {target.function} is not in what was cut from the {side} side.",
                    "Leave `function` out of the row, or name the recipe's function there.",
                )
