"""The points and lines of the HTML report's trend chart, which shows the runs of one bench."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from codegenie.core.record import BenchRunReport
from codegenie.evidence.chain import Chain
from codegenie.report import descriptions

MAX_POINTS = 40
_MAX_AXIS_LABELS = 10
# page.css gives each of these classes a colour. Any further SUT gets the class "other".
_SERIES = ("s0", "s1", "s2", "s3", "s4")


@dataclass(frozen=True)
class Point:
    """One run on the chart. `x` is in per cent of the chart's width, and `series` picks the SUT's colour."""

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
        """Whether the run left out cases, so that its mean is not the mean of the whole bench."""
        return "incomplete" in self.caveats or "subset" in self.caveats


@dataclass(frozen=True)
class Trend:
    """The chart. `legend` maps a SUT's label to its series, and `total` also counts the runs not shown."""

    points: list[Point]
    legend: dict[str, str]
    total: int

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        """The lines to draw. Each joins two successive runs of one SUT, and skips partial runs."""
        points_by_sut: dict[str, list[Point]] = {}
        for point in self.points:
            if not point.partial:
                points_by_sut.setdefault(point.sut, []).append(point)
        segments: list[tuple[Point, Point]] = []
        for points in points_by_sut.values():
            segments.extend(pairwise(points))
        return segments


def trend_around(chain: Chain, record: BenchRunReport) -> Trend:
    """Chart the latest runs of the record's bench or, for an old record, the runs on either side of it."""
    links = [link for link in chain.verify() if link.task_class == record.task_class]
    own_link = next(link for link in links if link.head == record.chain_head)
    shown = links[_window(links.index(own_link), len(links))]
    legend = _legend(record.sut.label, [link.sut_label for link in shown])

    # Axis labels are counted from the record's own point, so that it always has one.
    own_position = shown.index(own_link)
    label_spacing = math.ceil(len(shown) / _MAX_AXIS_LABELS)
    points = []
    for position, link in enumerate(shown):
        run = chain.open(link)
        point = Point(
            x=round(100 * (position + 0.5) / len(shown), 2),
            sequence=link.sequence,
            sut=link.sut_label,
            series=legend.get(link.sut_label, "other"),
            mean=run.mean_score,
            bound=descriptions.smaller_bound(run),
            caveats=descriptions.caveats(run),
            labelled=(position - own_position) % label_spacing == 0,
        )
        points.append(point)
    return Trend(points, legend, total=len(links))


def _window(centre: int, run_count: int) -> slice:
    """Choose up to MAX_POINTS runs, with run number `centre` as near to their middle as it can be."""
    end = max(MAX_POINTS, centre + MAX_POINTS // 2)
    end = min(end, run_count)
    start = max(0, end - MAX_POINTS)
    return slice(start, end)


def _legend(own_sut: str, sut_of_each_run: list[str]) -> dict[str, str]:
    """Give the first colour to the record's own SUT, and the rest to the SUTs that ran most often."""
    names = [own_sut]
    for name, _ in Counter(sut_of_each_run).most_common():
        if name != own_sut:
            names.append(name)
    return dict(zip(names, _SERIES, strict=False))
