"""Patches that were made elsewhere, as a SUT whose answers are known in advance."""

import json
import tempfile
from collections.abc import Collection
from pathlib import Path

from codegenie.benches.apply import BadPatch, Patcher
from codegenie.benches.bench import Bench, BenchReading
from codegenie.benches.cases import Case
from codegenie.benches.git import GitFailed
from codegenie.benches.predictions import Prediction, read_predictions
from codegenie.benches.suts import Prepared, Sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.record import SutRef
from codegenie.core.score import shorten
from codegenie.core.tree import Entry, printable, raw


def patches_sut(bench: Bench | BenchReading, path: Path) -> Sut:
    """The SUT that `--sut-patches` means. A case with no patch, or with a bad one, is that SUT's failure."""
    predictions = _for_cases(read_predictions(path), [case.id for case in bench.cases], path)
    try:
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            patcher = Patcher(Path(scratch))
            prepared = {case.id: _answer(patcher, case, predictions.get(case.id)) for case in bench.cases}
    except GitFailed as cause:
        raise CodegenieError(f"git failed: {cause}.", "Check for git 2.29+ and free disk space.") from cause
    models = {prediction.model_name_or_path for prediction in predictions.values()}
    name = (models.pop() if len(models) == 1 else None) or path.stem
    ref = SutRef(name=shorten(name), kind="patches", given_as="--sut-patches", reference=printable(str(path)))
    # The SUT's digest covers the patches, and not how the file was laid out.
    patches = json.dumps({key: found.model_patch or "" for key, found in predictions.items()}, sort_keys=True)
    return Sut(ref, files={"predictions": Entry.of(patches.encode())}, prepared=prepared)


def _for_cases(predictions: dict[str, Prediction], ids: list[str], path: Path) -> dict[str, Prediction]:
    known = {case_id: predictions[case_id] for case_id in ids if case_id in predictions}
    missing = [case_id for case_id in ids if case_id not in known]
    if unknown := [instance for instance in predictions if instance not in known]:
        first = f"{unknown[0][:128]!r}{did_you_mean(unknown[0], missing)}{_more(unknown)}"
        if not known:
            raise CodegenieError(
                f"No instance_id in {path} is a case of this bench: {first}.",
                f"Use the cases' ids, such as {ids[0]!r}, or name another bench with --task-class.",
            )
        warn("patches.unknown", f"{path}: passing over what is no case of this bench: {first}")
    if missing:
        warn(
            "patches.missing",
            f"{path} has no prediction for {missing[0]!r}{_more(missing)}. A case without one scores 0",
        )
    return known


def _more(names: Collection[str]) -> str:
    return f" and {len(names) - 1:,} more" if len(names) > 1 else ""


def _answer(patcher: Patcher, case: Case, prediction: Prediction | None) -> Prepared:
    if prediction is None:
        return Prepared(problem="the predictions hold no patch for this case")
    if not (prediction.model_patch or "").strip():
        return Prepared()  # no change, which is the right answer to a negative case
    try:
        return Prepared(patcher.apply(raw(prediction.model_patch), case.input))
    except UnicodeEncodeError:
        return Prepared(problem="the patch is not valid text")
    except BadPatch as cause:
        return Prepared(problem=str(cause))
