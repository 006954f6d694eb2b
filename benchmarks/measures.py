"""The measures. Each takes both of its sides in every round, so that the machine's mood cancels out."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import floor, peers, trivial
from benchmarks.timing import CODEGENIE, Ratio, timed
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.containers import ContainerSandbox

CORE_IMPORTS = "import blake3, docker, pydantic, rich.console, structlog, typer, yaml; pydantic.BaseModel"


def per_case(seconds: Callable[[int], float], few: int, many: int) -> float:
    """The cost of one more case: the difference between two sizes leaves start-up out."""
    return (seconds(many) - seconds(few)) / (many - few)


def ours(*, rubric: bool) -> float:
    """Return our seconds for one trivial case, scored by a rubric or by the built-in rule."""
    return per_case(lambda cases: trivial.run(cases, rubric=rubric).seconds, 16, 56)


def against_floor(rounds: int) -> Iterator[Ratio]:
    """Measure what codegenie adds to the containers themselves."""
    for rubric, scorer in ((True, "a rubric"), (False, "built-in rule")):
        bare = partial(floor.seconds, rubric=rubric)
        pairs = [(ours(rubric=rubric), per_case(bare, 16, 56)) for _ in range(rounds)]
        yield Ratio(f"cost per case, {scorer} / the floor", "s", pairs, "at most 1.15x")


def against_peers(rounds: int) -> Iterator[Ratio | str]:
    """Measure cases per second, with the built-in rule. A peer that cannot run is named, with its reason."""
    with ContainerSandbox() as sandbox:
        image = sandbox.images.recipe(DEFAULT_IMAGE).tag
    rates: dict[Callable[[Path, str, int], float], list[tuple[float, float]]] = {
        peers.inspect: [],
        peers.harbor: [],
    }
    for _ in range(rounds):
        if not rates:
            break
        our_rate = 1 / ours(rubric=False)
        for peer in list(rates):
            try:
                their_seconds = per_case(partial(peer, peers.environment(), image), 4, 16)
            except (RuntimeError, subprocess.CalledProcessError) as error:
                del rates[peer]
                reason = " ".join(str(error).split())[-200:]
                yield f"{peer.__name__} cannot run here: {reason}"
            else:
                rates[peer].append((our_rate, 1 / their_seconds))
    for peer, pairs in rates.items():
        yield Ratio(f"cases per second / {peer.__name__}", "per s", pairs, "at least 3x")


def cached(rounds: int) -> Iterator[Ratio | str]:
    """The bundled bench: ten cases afresh, then all of it from the cache."""
    with tempfile.TemporaryDirectory() as scratch:
        run, here = [*CODEGENIE, "run", "--task-class", "vuln-remediation"], Path(scratch)
        whole = timed(run, here).seconds
        ten = timed([*run, "--cases", "00*,010*", "--no-cache", "--out", "ten"], here).seconds
        pairs = [
            (
                timed([*run, "--out", f"runs{n}"], here).seconds,
                timed([sys.executable, "-c", CORE_IMPORTS], here).seconds,
            )
            for n in range(5 * rounds)
        ]
        helps = sorted(timed([*CODEGENIE, "--help"], here).seconds for _ in range(5))
    yield Ratio("cached vuln-remediation / our imports", "s", pairs, "at most 2x")
    yield f"vuln-remediation uncached: {whole:.1f} s; its first ten cases: {ten:.1f} s"
    yield f"codegenie --help: {helps[2]:.2f} s"


def many_cases(rounds: int) -> Iterator[Ratio | str]:
    """Growth with the number of cases."""
    runs = [(trivial.run(1000), trivial.run(100)) for _ in range(rounds)]
    yield Ratio("1,000 cases / 100: time", "s", [(a.seconds, b.seconds) for a, b in runs], "at most 11x")
    yield Ratio(
        "1,000 cases / 100: peak memory", "MB", [(a.peak_mb, b.peak_mb) for a, b in runs], "at most 1.5x"
    )
    host_s = statistics.median(many.cpu_s - few.cpu_s for many, few in runs) / 900
    yield f"CPU time of the codegenie process: {host_s * 1000:.0f} ms a case"


def big_workspace(rounds: int) -> Iterator[Ratio]:
    """Growth with the size of the workspace."""
    runs = [(trivial.run(1, 20_000, 15_000), trivial.run(1, 2_000, 15_000)) for _ in range(rounds)]
    name = "20,000 files, 300 MB / a tenth"
    yield Ratio(f"{name}: time", "s", [(a.seconds, b.seconds) for a, b in runs], "at most 11x")
    yield Ratio(f"{name}: peak memory", "MB", [(a.peak_mb, b.peak_mb) for a, b in runs], "streamed")
