"""Get the code of the selected pairs: a vendored pair's from the corpus, a pointer pair's from upstream."""

from collections.abc import Sequence
from typing import NamedTuple

from codegenie.core.errors import CodegenieError
from codegenie.pairs.catalog import ListedPair
from codegenie.pairs.harvest.cut import cut
from codegenie.pairs.harvest.upstream import FetchFailed, Upstream, is_full_hash
from codegenie.pairs.results import LeftOut
from codegenie.pairs.sides import Sides, read_vendored


class Gathered(NamedTuple):
    """The pairs that can be scored, and the reason why each of the others cannot."""

    ready: list[Sides]
    left_out: list[LeftOut]


def gather(selected: Sequence[ListedPair], *, pointers: bool) -> Gathered:
    """Read the vendored pairs, and with `pointers` fetch the others. It is an error if none is ready."""
    vendored = [read_vendored(listed) for listed in selected if listed.pair.vendored]
    pointer_pairs = [listed for listed in selected if not listed.pair.vendored]
    if pointers:
        fetched, left_out = _fetch(pointer_pairs)
        remedy = "Check that the sources of the pointer pairs can be reached."
    else:
        # They are skipped even with a warm cache: one command must mean the same pairs on every machine.
        fetched = []
        left_out = [_skipped(listed) for listed in pointer_pairs]
        remedy = "Add --pointers to download the pointer pairs."
    if not vendored and not fetched:
        first = left_out[0]
        raise CodegenieError(
            f"No pair is left to score: {len(left_out)} {first.code} ({first.pair}: {first.detail}).", remedy
        )
    return Gathered(vendored + fetched, left_out)


def _skipped(listed: ListedPair) -> LeftOut:
    return LeftOut(pair=listed.key, code="pointer_pair_skipped", detail="needs --pointers")


def _fetch(pointer_pairs: list[ListedPair]) -> Gathered:
    for listed in pointer_pairs:
        _require_pinned_commits(listed)
    upstream = Upstream()
    upstream.prefetch(listed.pair.recipe for listed in pointer_pairs if listed.pair.recipe)
    gathered = Gathered(ready=[], left_out=[])
    for listed in pointer_pairs:
        try:
            gathered.ready.append(cut(listed, upstream).sides)
        except FetchFailed as error:
            one_line = " ".join(error.problem.split())
            failure = LeftOut(pair=listed.key, code="pointer_pair_fetch_failed", detail=one_line)
            gathered.left_out.append(failure)
    return gathered


def _require_pinned_commits(listed: ListedPair) -> None:
    recipe = listed.pair.recipe
    if recipe is None or recipe.repo is None:
        return
    if not is_full_hash(recipe.vulnerable) or not is_full_hash(recipe.fixed):
        raise listed.invalid("a pointer's commits must be full hashes.", "`pairs harvest` pins them.")
