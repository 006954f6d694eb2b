"""How `verify` and `runs` grow with the chain. Records are copies of the tests' fixture, built directly."""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.timing import CODEGENIE, timed
from codegenie.core.record import BenchRunReport
from codegenie.evidence import links
from codegenie.evidence.chain import ARTIFACTS, Chain

FIXTURE = Path(__file__).resolve().parent.parent / "tests/fixtures/chain-v1"
CASES = 10


def measure(sizes: tuple[int, int] = (500, 5_000)) -> dict[str, float]:
    """Seconds for each whole command, the best of two. Linear growth is at most the ratio of the sizes."""
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory(prefix="codegenie-chain-") as scratch:
        out, last = Path(scratch, "runs"), None
        record = _widened(Path(scratch, "files"))
        for size in sizes:
            while not last or last.sequence < size:
                last = _append(out, record, Path(scratch, "files"), last)
            for name, *flags in (["verify"], ["runs", "--format", "table"]):
                rounds = [timed([*CODEGENIE, name, *flags, "--out", out], out).seconds for _ in range(2)]
                figures[f"{name}_{size}_records_s"] = round(min(rounds), 2)
    small, large = (figures[f"verify_{size}_records_s"] for size in sizes)
    return figures | {"verify_growth": round(large / small, 1), "artifacts_per_record": len(record.artifacts)}


def _widened(files: Path) -> BenchRunReport:
    """The fixture with CASES cases of one attempt each, whose artifacts are laid in `files`."""
    chain = Chain(FIXTURE)
    record = chain.open(chain.find())
    case = record.per_case[0]
    source, cases, artifacts = f"{case.attempts[0].folder}/", [], {}
    for name in (f"case-{number}" for number in range(CASES)):
        shutil.copytree(FIXTURE / str(record.artifact_dir) / source, files / name)
        attempt = case.attempts[0].model_copy(update={"folder": name})
        cases.append(case.model_copy(update={"case_id": name, "attempts": (attempt,)}))
        own = {path: digest for path, digest in record.artifacts.items() if path.startswith(source)}
        artifacts |= {f"{name}/{path.removeprefix(source)}": digest for path, digest in own.items()}
    return record.model_copy(update={"per_case": tuple(cases), "artifacts": artifacts, "repeats": 1})


def _append(out: Path, record: BenchRunReport, files: Path, after: links.Link | None) -> links.Link:
    """`Chain.append` without its listing and its fsync. Artifacts are hard links, to spare the disk."""
    folder = f"{ARTIFACTS}/{after.sequence if after else 0}"
    shutil.copytree(files, out / folder, copy_function=os.link)
    name, content = links.seal(record.model_copy(update={"artifact_dir": folder}), after, None)
    (out / name).write_bytes(content)
    return links.unseal(name, content)[0]
