"""Cases that say nothing new: copies of each other, and copies of those that ship with codegenie."""

from collections.abc import Iterable, Iterator
from functools import cache

from codegenie.benches.cases import Case
from codegenie.benches.catalog import BUNDLED
from codegenie.core.case import EnvironmentKeys
from codegenie.core.digests import value_digest
from codegenie.core.errors import BenchCaseLoadError
from codegenie.core.files import read_toml
from codegenie.core.tree import scan, tree_digest

# In a clone, `init` puts a user's own bench beside the bundled ones, so those are listed.
SHIPPED_LIST = BUNDLED / "shipped.txt"


def originals_of(cases: Iterable[Case]) -> dict[str, str]:
    """Return, for the id of each copy, the id of the first case that poses the same problem.

    Copies start from the same files, and either ask for the same or are graded by the same.
    """
    first_with_mark: dict[str, str] = {}
    earlier: dict[str, str] = {}  # each copy leads to an earlier case, and so on to the original

    def original_of(case_id: str) -> str:
        while case_id in earlier:
            case_id = earlier[case_id]
        return case_id

    for case in cases:
        for mark in _marks(case):
            other = first_with_mark.setdefault(mark, case.id)
            first, second = sorted([original_of(other), original_of(case.id)])
            if first != second:
                earlier[second] = first
    return {case_id: original_of(case_id) for case_id in sorted(earlier)}


def _marks(case: Case) -> Iterator[str]:
    spec = case.spec
    start = [tree_digest(case.input), sorted(spec.wheels)]
    start.append(value_digest(spec.model_dump(include=set(EnvironmentKeys.model_fields))))
    if spec.starts_from_image:
        start.append(case.environment_image.context_digest or case.environment_image.name)
    yield value_digest([start, spec.instruction.casefold().split()])
    if spec.checks or case.expected:
        checks = [check.model_dump(exclude={"name", "timeout_s"}) for check in spec.checks]
        for_the_rubric = spec.model_dump(mode="json", include={"metadata", "disposition", "solution_removes"})
        yield value_digest([start, checks, tree_digest(case.expected), for_the_rubric])


def shipped_among(cases: Iterable[Case]) -> frozenset[str]:
    """Return the ids of the held-out cases whose input is that of a case that ships with codegenie."""
    held_out = [case for case in cases if case.spec.curation_class == "held-out"]
    return frozenset(case.id for case in held_out if _input_of(case) in _shipped_inputs())


def _input_of(case: Case) -> str:
    return case.spec.input_from or tree_digest(case.input)


@cache
def _shipped_inputs() -> frozenset[str]:
    digests = set()
    for name in SHIPPED_LIST.read_text(encoding="utf-8").split():
        for folder in BUNDLED.glob(f"{name}/cases/*/input"):
            digests.add(tree_digest(scan(folder, BenchCaseLoadError)))
        for path in BUNDLED.glob(f"{name}/cases/*/case.toml"):
            keys = read_toml(path, BenchCaseLoadError)
            if "input_from" in keys:
                digests.add(keys["input_from"])
    return frozenset(digests)
