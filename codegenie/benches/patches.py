"""Patches that were made elsewhere, as a SUT whose answers are known in advance."""

import json
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from codegenie.benches.bench import Bench, BenchReading
from codegenie.benches.cases import Case
from codegenie.benches.git import GitFailed
from codegenie.benches.patching.model import BadPatch
from codegenie.benches.patching.patcher import Patcher
from codegenie.benches.predictions import Prediction, read_predictions
from codegenie.benches.suts import Prepared, Sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.record import SutRef
from codegenie.core.score import shorten
from codegenie.core.tree import Entry, Tree, printable, raw

NO_PREDICTION = "the predictions hold no patch for this case"


def patches_sut(bench: Bench | BenchReading, path: Path, selected: Sequence[Case] | None = None) -> Sut:
    """Make the SUT that `--sut-patches` means. A missing or bad patch is that SUT's failure on its case.

    A run gives the `selected` cases. Only their patches are applied, and only they are warned about.
    """
    all_predictions = read_predictions(path)
    predictions = _match_to_cases(all_predictions, [case.id for case in bench.cases], path)
    cases = bench.cases
    if selected is not None:
        cases = tuple(selected)
        _warn_of_gaps(all_predictions, cases, bench, path)
    with _patcher() as patcher:
        prepared = {case.id: _answer(patcher, case, predictions.get(case.id)) for case in cases}
    name = _shared_model_name(predictions) or path.stem
    ref = SutRef(name=shorten(name), kind="patches", given_as="--sut-patches", reference=printable(str(path)))
    # The SUT's digest covers the patches, and not how the file was laid out.
    patches = {case_id: prediction.model_patch or "" for case_id, prediction in predictions.items()}
    content = json.dumps(patches, sort_keys=True).encode()
    return Sut(ref, files={"predictions": Entry.of(content)}, prepared=prepared)


def answer_to(patch: str, workspace: Tree) -> Prepared:
    """Apply a patch that had to wait for its case's environment."""
    with _patcher() as patcher:
        return _applied(patcher, patch, workspace)


@contextmanager
def _patcher() -> Iterator[Patcher]:
    try:
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            yield Patcher(Path(scratch))
    except GitFailed as cause:
        raise CodegenieError(f"git failed: {cause}.", "Check for git 2.29+ and free disk space.") from cause


def _shared_model_name(predictions: Mapping[str, Prediction]) -> str | None:
    names = {prediction.model_name_or_path for prediction in predictions.values()}
    if len(names) != 1:
        return None
    return names.pop()


def _match_to_cases(
    predictions: Mapping[str, Prediction], case_ids: list[str], path: Path
) -> dict[str, Prediction]:
    """Return the predictions for the bench's cases. There must be at least one."""
    if not case_ids:
        raise CodegenieError(
            f"The bench has no readable case that {path} could be for.", "See why with `codegenie lint`."
        )
    matched = {case_id: predictions[case_id] for case_id in case_ids if case_id in predictions}
    if not matched:
        raise CodegenieError(
            f"No instance_id in {path} is a case of this bench: {_listed_ids(list(predictions), case_ids)}.",
            f"Use the cases' ids, such as {case_ids[0]!r}, or name another bench with --task-class.",
        )
    return matched


def _warn_of_gaps(
    predictions: Mapping[str, Prediction], selected: Sequence[Case], bench: Bench | BenchReading, path: Path
) -> None:
    """Warn of selected cases without a prediction, and of unknown ids that could have been meant for one."""
    missing = [case.id for case in selected if case.id not in predictions]
    case_ids = {case.id for case in bench.cases}
    unknown = [instance_id for instance_id in predictions if instance_id not in case_ids]
    all_are_selected = len(selected) == len(case_ids)
    if unknown and (missing or all_are_selected):
        listing = _listed_ids(unknown, missing)
        warn(
            "patches.unknown",
            f"{path} has predictions for no case of this bench: {listing}. They are ignored",
        )
    if missing:
        listing = f"{missing[0]!r}{_and_the_rest(missing)}"
        warn("patches.missing", f"{path} has no prediction for {listing}. A case without one scores 0")


def _listed_ids(unknown: Sequence[str], case_ids: list[str]) -> str:
    return f"{unknown[0][:128]!r}{did_you_mean(unknown[0], case_ids)}{_and_the_rest(unknown)}"


def _and_the_rest(names: Collection[str]) -> str:
    if len(names) == 1:
        return ""
    return f" and {len(names) - 1:,} more"


def _answer(patcher: Patcher, case: Case, prediction: Prediction | None) -> Prepared:
    if prediction is None:
        return Prepared(problem=NO_PREDICTION)
    patch = prediction.model_patch or ""
    if not patch.strip():
        return Prepared()  # No change is an answer, and the right one to a negative case.
    if case.spec.starts_from_more_than_input:
        return Prepared(patch=patch)
    return _applied(patcher, patch, case.input)


def _applied(patcher: Patcher, patch: str, workspace: Tree) -> Prepared:
    try:
        applied = patcher.apply(raw(patch), workspace)
        return Prepared(applied.delta, leniency=applied.leniency)
    except UnicodeEncodeError:
        return Prepared(problem="the patch is not valid text")
    except BadPatch as cause:
        return Prepared(problem=str(cause))
