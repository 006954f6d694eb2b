"""Where the corpus is, and which detectors `--sut` means."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codegenie.benches.catalog import BUNDLED
from codegenie.benches.suts import Sut, load_sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import BenchInvalid, SutNotFound
from codegenie.pairs.catalog import CATALOG

FOLDER = "pairs"


def own_corpus(bench_root: Path | None) -> Path:
    """Where the user's pairs are, or would be."""
    return (bench_root or Path("bench")) / FOLDER


def find_corpus(bench_root: Path | None, slice_name: str) -> Path:
    """`pairs/` below the root. With no root: ./bench, unless only the bundled corpus has the slice."""
    own, bundled = own_corpus(bench_root), BUNDLED / FOLDER
    ours, theirs = (
        {path.parent.name.lower() for path in root.glob(f"*/{CATALOG}")} for root in (own, bundled)
    )
    return own if bench_root or (ours and slice_name.lower() not in theirs - ours) else bundled


def find_detectors(corpus: Path, names: Sequence[str], hidden: Sequence[Path] = ()) -> list[Sut]:
    """The SUTs with these names or folders, or with no names every known one.

    None of them may hold the corpus or a `hidden` folder, since a SUT gets to read its own folder.
    """
    known = {
        path.parent.name: path.parent
        for root in (BUNDLED / FOLDER, corpus)
        for path in sorted(root.glob("suts/*/sut.toml"))
    }
    suts = [_load(name, known, [corpus, *hidden]) for name in dict.fromkeys(names or known)]
    # old/scanner and new/scanner must not share a column.
    uses = Counter(sut.ref.name for sut in suts)
    return [
        replace(sut, ref=sut.ref.model_copy(update={"name": sut.ref.reference}))
        if uses[sut.ref.name] > 1
        else sut
        for sut in suts
    ]


def _load(name: str, known: dict[str, Path], hidden: list[Path]) -> Sut:
    folder = known.get(name) or Path(name.removesuffix("sut.toml"))
    if not (folder / "sut.toml").is_file():
        raise SutNotFound(
            f"Unknown detector {name!r}{did_you_mean(name, list(known))}.",
            f"Detectors here: {', '.join(known)}. Or give a folder that holds a sut.toml.",
        )
    if held := [path for path in hidden if path.resolve().is_relative_to(folder.resolve())]:
        raise BenchInvalid(
            f"The detector's folder {folder} contains {held[0]}, so the detector would see the labels.",
            "Move sut.toml and the detector's files into a folder of their own.",
        )
    return load_sut(folder, name)
