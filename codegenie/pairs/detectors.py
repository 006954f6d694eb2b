"""Find the corpus that `--bench-root` means, and the detectors that `--sut` means."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codegenie.benches.catalog import BUNDLED
from codegenie.benches.suts import Sut, load_sut, with_model
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import BenchInvalid, SutNotFound
from codegenie.pairs.catalog import catalogs_in

FOLDER = "pairs"


def own_corpus(bench_root: Path | None) -> Path:
    """Return the folder of the user's own pairs, whether or not it exists."""
    return (bench_root or Path("bench")) / FOLDER


def find_corpus(bench_root: Path | None, slice_name: str) -> Path:
    """Return the corpus to select from.

    With no `bench_root`, that is the user's own, unless it is empty or only the bundled one has the slice.
    """
    own = own_corpus(bench_root)
    if bench_root is not None:
        return own
    bundled = BUNDLED / FOLDER
    own_slices = _slice_names(own)
    only_bundled = _slice_names(bundled) - own_slices
    if not own_slices or slice_name.lower() in only_bundled:
        return bundled
    return own


def _slice_names(corpus: Path) -> set[str]:
    return {name.lower() for name in catalogs_in(corpus)}


def find_detectors(corpus: Path, names: Sequence[str], hidden: Sequence[Path] = ()) -> list[Sut]:
    """Load the detectors with these names or folders, or every known detector if there are no names.

    No detector's folder may hold the corpus or a `hidden` folder, since a SUT can read its own folder.
    """
    known: dict[str, Path] = {}
    for root in (BUNDLED / FOLDER, corpus):  # the user's detector replaces a bundled one of the same name
        for config in sorted(root.glob("suts/*/sut.toml")):
            known[config.parent.name] = config.parent
    distinct_names = dict.fromkeys(names or known)
    suts = [_load_detector(name, known, [corpus, *hidden]) for name in distinct_names]
    return _with_distinct_names(suts)


def _load_detector(name: str, known: dict[str, Path], hidden: list[Path]) -> Sut:
    folder = known.get(name) or Path(name.removesuffix("sut.toml"))
    if not (folder / "sut.toml").is_file():
        raise SutNotFound(
            f"Unknown detector {name!r}{did_you_mean(name, list(known))}.",
            f"Detectors here: {', '.join(known)}. Or give a folder that holds a sut.toml.",
        )
    for path in hidden:
        if path.resolve().is_relative_to(folder.resolve()):
            raise BenchInvalid(
                f"The detector's folder {folder} contains {path}, so the detector would see the labels.",
                "Move sut.toml and the detector's files into a folder of their own.",
            )
    return with_model(load_sut(folder, name), None)


def _with_distinct_names(suts: list[Sut]) -> list[Sut]:
    """Name namesakes as the user wrote them, so that old/scanner and new/scanner do not share a column."""
    uses = Counter(sut.ref.name for sut in suts)
    renamed = []
    for sut in suts:
        if uses[sut.ref.name] > 1:
            ref = sut.ref.model_copy(update={"name": sut.ref.reference})
            sut = replace(sut, ref=ref)
        renamed.append(sut)
    return renamed
