"""The runs of one bench over the chain, placed for a chart."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from codegenie.core.record import BenchRunReport
from codegenie.evidence.chain import Chain
from codegenie.report import words

MOST_POINTS = 40
_COLOURS = 5
_MOST_LABELS = 10


@dataclass(frozen=True)
class Point:
    """One run. `x` is in per cent of the chart's width; `series` picks the SUT's colour."""

    x: float
    sequence: int
    sut: str
    series: str
    mean: float
    bound: float
    caveats: list[str]
    labelled: bool

    @property
    def partial(self) -> bool:
        """Whether it left out cases, so that its mean is not that of the bench."""
        return "incomplete" in self.caveats or "subset" in self.caveats


@dataclass(frozen=True)
class Trend:
    """`total` counts all runs of the bench; `legend` gives each coloured SUT its series."""

    points: list[Point]
    legend: dict[str, str]
    total: int

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        """Lines join the whole runs of one SUT."""
        whole = [point for point in self.points if not point.partial]
        suts = dict.fromkeys(point.sut for point in whole)
        return [pair for sut in suts for pair in pairwise(point for point in whole if point.sut == sut)]


def trend_around(chain: Chain, record: BenchRunReport) -> Trend:
    """The bench's latest runs; for an old record, those on either side of it."""
    links = [link for link in chain.verify() if link.task_class == record.task_class]
    own = next(index for index, link in enumerate(links) if link.head == record.chain_head)
    shown = links[: max(MOST_POINTS, own + MOST_POINTS // 2)][-MOST_POINTS:]
    commonest = [name for name, _ in Counter(link.sut_name for link in shown).most_common()]
    names = list(dict.fromkeys([record.sut.name, *commonest]))[:_COLOURS]
    legend = {name: f"s{index}" for index, name in enumerate(names)}
    step, here = -(-len(shown) // _MOST_LABELS), shown.index(links[own])
    points = [
        Point(
            x=round(100 * (index + 0.5) / len(shown), 2),
            sequence=link.sequence,
            sut=link.sut_name,
            series=legend.get(link.sut_name, "other"),
            mean=run.mean_score,
            bound=words.bound(run),
            caveats=words.caveats(run),
            labelled=(index - here) % step == 0,
        )
        for index, (link, run) in enumerate(zip(shown, map(chain.open, shown), strict=True))
    ]
    return Trend(points, legend, len(links))
