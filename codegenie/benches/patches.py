"""Patches that were made elsewhere, as a SUT whose answers are known in advance."""

import json
import tempfile
from collections.abc import Collection, Mapping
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
    """Make the SUT that `--sut-patches` means. A missing or bad patch is that SUT's failure on its case."""
    cases = bench.cases
    predictions = _match_to_cases(read_predictions(path), [case.id for case in cases], path)
    try:
        with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
            patcher = Patcher(Path(scratch))
            prepared = {case.id: _answer(patcher, case, predictions.get(case.id)) for case in cases}
    except GitFailed as cause:
        raise CodegenieError(f"git failed: {cause}.", "Check for git 2.29+ and free disk space.") from cause
    name = _shared_model_name(predictions) or path.stem
    ref = SutRef(name=shorten(name), kind="patches", given_as="--sut-patches", reference=printable(str(path)))
    # The SUT's digest covers the patches, and not how the file was laid out.
    patches = {case_id: prediction.model_patch or "" for case_id, prediction in predictions.items()}
    content = json.dumps(patches, sort_keys=True).encode()
    return Sut(ref, files={"predictions": Entry.of(content)}, prepared=prepared)


def _shared_model_name(predictions: Mapping[str, Prediction]) -> str | None:
    names = {prediction.model_name_or_path for prediction in predictions.values()}
    if len(names) != 1:
        return None
    return names.pop()


def _match_to_cases(
    predictions: Mapping[str, Prediction], case_ids: list[str], path: Path
) -> dict[str, Prediction]:
    """Return the predictions for the bench's cases, and warn of what is left over on either side."""
    if not case_ids:
        raise CodegenieError(
            f"The bench has no readable case that {path} could be for.", "See why with `codegenie lint`."
        )
    matched = {case_id: predictions[case_id] for case_id in case_ids if case_id in predictions}
    missing = [case_id for case_id in case_ids if case_id not in matched]
    unknown = [instance_id for instance_id in predictions if instance_id not in matched]
    if unknown:
        listing = f"{unknown[0][:128]!r}{did_you_mean(unknown[0], missing)}{_and_the_rest(unknown)}"
        if not matched:
            raise CodegenieError(
                f"No instance_id in {path} is a case of this bench: {listing}.",
                f"Use the cases' ids, such as {case_ids[0]!r}, or name another bench with --task-class.",
            )
        warn(
            "patches.unknown",
            f"{path} has predictions for no case of this bench: {listing}. They are ignored",
        )
    if missing:
        listing = f"{missing[0]!r}{_and_the_rest(missing)}"
        warn("patches.missing", f"{path} has no prediction for {listing}. A case without one scores 0")
    return matched


def _and_the_rest(names: Collection[str]) -> str:
    if len(names) == 1:
        return ""
    return f" and {len(names) - 1:,} more"


def _answer(patcher: Patcher, case: Case, prediction: Prediction | None) -> Prepared:
    if prediction is None:
        return Prepared(problem="the predictions hold no patch for this case")
    patch = prediction.model_patch or ""
    if not patch.strip():
        return Prepared()  # No change is an answer, and the right one to a negative case.
    try:
        return Prepared(patcher.apply(raw(patch), case.input))
    except UnicodeEncodeError:
        return Prepared(problem="the patch is not valid text")
    except BadPatch as cause:
        return Prepared(problem=str(cause))
