"""What a rerun adds to the disk, and what a long chain adds to a run."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import CODEGENIE, Ratio, timed
from codegenie.core.answer import Artifact
from codegenie.core.record import BenchRunReport
from codegenie.evidence import links
from codegenie.evidence.artifacts import lay_links
from codegenie.evidence.chain import Chain

RECORDS = 2_000
RUN = (*CODEGENIE, "run", "--task-class", "vuln-remediation")


def bytes_of_a_rerun(rounds: int) -> Iterator[Ratio]:
    """Measure the growth of .codegenie/, which holds the chain and the cache, apart from the records."""
    with tempfile.TemporaryDirectory() as scratch:
        here = Path(scratch)
        timed(RUN, here)
        first_run = _kilobytes(here)
        growth = []
        for _ in range(rounds):
            before = _kilobytes(here)
            timed(RUN, here)
            growth.append((_kilobytes(here) - before, first_run))
    yield Ratio("bytes of a cached rerun / the first run", "kB", growth, "at most 0.01x")


def long_chain(rounds: int) -> Iterator[Ratio | str]:
    """Measure a cached run beside 2,000 records and beside one. Each record has logs of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        here = Path(scratch)
        timed([*RUN, "--out", "one"], here)
        shutil.copytree(here / "one", here / "many", symlinks=True)
        _lengthen(Chain(here / "many"))
        time.sleep(1)  # a file that was written a moment ago is not remembered as verified
        verify_s = timed([*CODEGENIE, "verify", "--out", "many"], here).seconds
        pairs = []
        for number in range(3 * rounds):
            short = shutil.copytree(here / "one", here / f"one-{number}", symlinks=True)
            beside_many = timed([*RUN, "--out", "many"], here).seconds
            beside_one = timed([*RUN, "--out", short], here).seconds
            pairs.append((beside_many, beside_one))
    yield Ratio(f"cached run, {RECORDS:,} records / one", "s", pairs, "at most 3x")
    yield f"verify, {RECORDS:,} records: {verify_s:.1f} s"


def _kilobytes(folder: Path) -> float:
    """Add up the sizes of files and links, counting a file with several names once."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            is_record = parent.endswith("runs") and name.endswith(".json")
            if not is_record:
                status = os.lstat(Path(parent, name))
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values()) / 1000


def _lengthen(chain: Chain) -> None:
    """Append copies of the one record, as uncached runs would: the output of every check differs."""
    last = chain.find()
    record = chain.open(last)
    while last.sequence < RECORDS:
        artifacts = _with_new_check_output(chain, record, last.sequence)
        placed = {"artifacts": artifacts, "artifact_dir": lay_links(chain.folder, artifacts)}
        name, content = links.seal(record.model_copy(update=placed), last, None)
        (chain.folder / name).write_bytes(content)
        last, _ = links.unseal(name, content)


def _with_new_check_output(chain: Chain, record: BenchRunReport, number: int) -> dict[str, str]:
    artifacts = dict(record.artifacts)
    for path in record.artifacts:
        if path.endswith((Artifact.CHECKS, Artifact.CHECKS_LOG)):
            content = json.dumps({"run": number, "path": path}).encode().ljust(2_000)
            artifacts[path] = chain.store.keep([content]).digest
    return artifacts
