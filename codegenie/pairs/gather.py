"""Get the code of the selected pairs: vendored ones from the corpus, pointers from upstream."""

from collections.abc import Sequence

from codegenie.core.errors import CodegenieError
from codegenie.pairs.catalog import Listed
from codegenie.pairs.harvest.cut import cut
from codegenie.pairs.harvest.upstream import COMMIT, FetchFailed, Upstream
from codegenie.pairs.results import LeftOut
from codegenie.pairs.sides import Sides, read_vendored


def gather(selected: Sequence[Listed], *, pointers: bool) -> tuple[list[Sides], list[LeftOut]]:
    """The pairs that can be scored, and why each of the others cannot. Having none is an error."""
    ready = [read_vendored(listed) for listed in selected if listed.pair.vendored]
    remote = [listed for listed in selected if not listed.pair.vendored]
    if pointers:
        fetched, left_out = _follow(remote)
        ready += fetched
    else:
        # Even with a warm cache: the same command must mean the same pairs on every machine.
        left_out = [
            LeftOut(pair=p.key, code="pointer_pair_skipped", detail="needs --pointers") for p in remote
        ]
    if not ready:
        first = left_out[0]
        raise CodegenieError(
            f"No pair is left to score: {len(left_out)} {first.code} ({first.pair}: {first.detail}).",
            "Check that their sources can be reached." if pointers else "Add --pointers to download them.",
        )
    return ready, left_out


def _follow(pointers: list[Listed]) -> tuple[list[Sides], list[LeftOut]]:
    for listed in pointers:
        recipe = listed.pair.recipe
        if recipe and recipe.repo and not all(map(COMMIT.fullmatch, (recipe.vulnerable, recipe.fixed))):
            raise listed.invalid("a pointer's commits must be full hashes.", "`pairs harvest` pins them.")
    upstream, fetched, failed = Upstream(), [], []
    upstream.prefetch(listed.pair.recipe for listed in pointers if listed.pair.recipe)
    for listed in pointers:
        try:
            fetched.append(cut(listed, upstream).sides)
        except FetchFailed as error:
            detail = " ".join(error.problem.split())
            failed.append(LeftOut(pair=listed.key, code="pointer_pair_fetch_failed", detail=detail))
    return fetched, failed
