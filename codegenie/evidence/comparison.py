"""Two runs of one bench, paired by case. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Literal

from codegenie.core.errors import CodegenieError
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.evidence import paired
from codegenie.evidence.lists import some_cases
from codegenie.evidence.repeats import finished
from codegenie.evidence.staleness import Difference

Change = Literal["regression", "fix", "lower", "higher", "same", "unfinished"]

_GRADING = ("checks", "expected", "labels", "checks_image")
_TASK = ("input", "instruction", "wheels")


@dataclass(frozen=True)
class Pair:
    """One case in both runs."""

    a: CaseResult
    b: CaseResult

    @property
    def difference(self) -> float:
        """B's score less A's. Averaging the same repeats in another order must not look like a change."""
        return round(self.b.score - self.a.score, 12)

    @property
    def change(self) -> Change:
        """A case that one run could not finish is neither a regression nor a fix."""
        if not all(map(finished, (*self.a.attempts, *self.b.attempts))):
            return "unfinished"
        if self.a.passed != self.b.passed:
            return "regression" if self.a.passed else "fix"
        return "lower" if self.difference < 0 else "higher" if self.difference > 0 else "same"


@dataclass(frozen=True)
class Figures:
    """Over the cases that both runs finished. Differences are B less A."""

    case_count: int
    changed_count: int
    mean_a: float
    mean_b: float
    mean_difference: float
    interval_95: tuple[float, float]
    p_value: float
    cases_needed: int | None

    @property
    def conclusion(self) -> Literal["better", "worse", "inconclusive"]:
        """What the test shows of B."""
        if self.p_value >= paired.ALPHA or not self.mean_difference:
            return "inconclusive"
        return "better" if self.mean_difference > 0 else "worse"


@dataclass(frozen=True)
class Comparison:
    """What changed from run A to run B. The last two fields name what, besides the SUT, was not the same."""

    a: BenchRunReport
    b: BenchRunReport
    pairs: tuple[Pair, ...]
    figures: Figures
    only_in_a: tuple[str, ...]
    only_in_b: tuple[str, ...]
    grading_differences: tuple[str, ...]
    other_differences: tuple[str, ...]

    def cases(self, change: Change) -> list[str]:
        """The ids of the cases that changed in that way."""
        return [pair.a.case_id for pair in self.pairs if pair.change == change]


def compare(a: BenchRunReport, b: BenchRunReport) -> Comparison:
    """Pair the cases of two runs. Raises if there is nothing to pair."""
    both = f"Runs {a.sequence} and {b.sequence}"
    if a.task_class != b.task_class:
        raise CodegenieError(
            f"{both} are of different benches: {a.task_class} and {b.task_class}.",
            "Choose two runs of one bench: see `codegenie runs`.",
        )
    in_a, in_b = ({case.case_id: case for case in run.per_case} for run in (a, b))
    pairs = tuple(Pair(case, in_b[name]) for name, case in in_a.items() if name in in_b)
    if not (usable := [pair for pair in pairs if pair.change != "unfinished"]):
        raise CodegenieError(
            f"{both} have no case {'that both finished' if pairs else 'in common'}.",
            "Run both on the same cases, to the end.",
        )
    return Comparison(
        a,
        b,
        pairs,
        _figures(usable),
        only_in_a=tuple(name for name in in_a if name not in in_b),
        only_in_b=tuple(name for name in in_b if name not in in_a),
        grading_differences=tuple(_grading_differences(a, b, pairs)),
        other_differences=tuple(_other_differences(a, b, pairs)),
    )


def _figures(pairs: Sequence[Pair]) -> Figures:
    differences = [pair.difference for pair in pairs]
    return Figures(
        case_count=len(pairs),
        changed_count=sum(map(bool, differences)),
        mean_a=mean(pair.a.score for pair in pairs),
        mean_b=mean(pair.b.score for pair in pairs),
        mean_difference=round(mean(differences), 12),
        interval_95=paired.interval_95(differences),
        p_value=paired.sign_flip_p(differences),
        cases_needed=paired.cases_needed(differences),
    )


def _grading_differences(a: BenchRunReport, b: BenchRunReport, pairs: Sequence[Pair]) -> Iterator[str]:
    for name in _differing(a.sources, b.sources):
        if not name.startswith("sut"):
            yield Difference(name, "changed").label
    yield from _case_sources(pairs, _GRADING)
    if a.rubric_timeout_s != b.rubric_timeout_s:
        yield f"the rubric's timeout ({a.rubric_timeout_s:g} s, then {b.rubric_timeout_s:g} s)"


def _other_differences(a: BenchRunReport, b: BenchRunReport, pairs: Sequence[Pair]) -> Iterator[str]:
    yield from _case_sources(pairs, _TASK)
    if limited := [pair.a.case_id for pair in pairs if pair.a.limits != pair.b.limits]:
        yield f"the limits of {some_cases(limited)}"
    if a.isolation_class != b.isolation_class:
        yield f"the isolation ({a.isolation_class}, then {b.isolation_class})"
    elif a.engine.runtime != b.engine.runtime:
        yield f"the runtime ({a.engine.runtime}, then {b.engine.runtime})"
    if a.repeats != b.repeats:
        yield f"the repeats ({a.repeats}, then {b.repeats}), all of which a case must pass"


def _case_sources(pairs: Sequence[Pair], names: Sequence[str]) -> Iterator[str]:
    for name in names:
        if ids := [pair.a.case_id for pair in pairs if pair.a.sources.get(name) != pair.b.sources.get(name)]:
            yield Difference(name, "changed", tuple(ids)).label


def _differing(a: Mapping[str, str], b: Mapping[str, str]) -> list[str]:
    return sorted(name for name in a.keys() | b.keys() if a.get(name) != b.get(name))
