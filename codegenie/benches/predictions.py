"""Reading a file of SWE-bench predictions: JSON Lines, a JSON list, or a JSON object by instance id."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from codegenie.benches.validation import validate
from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text

MAX_FILE_BYTES = 512 * 2**20
_NOT_SPACE = re.compile(r"[^\s\ufeff]")  # Files that were joined may each bring a BOM.
_FORM_REMEDY = 'Write one object a line, with "instance_id" and "model_patch": see docs/formats.md.'


class Prediction(BaseModel):
    """The patch for one case. Agents add keys of their own, which are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    instance_id: str = Field(min_length=1)
    model_patch: Any  # `read_predictions` checks it, as pydantic refuses text that carries raw bytes.
    model_name_or_path: str | None = None


def read_predictions(path: Path) -> dict[str, Prediction]:
    """Read each prediction, by its instance id. An id may occur only once."""
    predictions: dict[str, Prediction] = {}
    for place, item in _items(path):
        where = f"{path}, {place}"
        if not isinstance(item, dict):
            raise CodegenieError(f"{where} is not a JSON object.", _FORM_REMEDY)
        prediction = validate(Prediction, item, where, CodegenieError)
        if not isinstance(prediction.model_patch, str | None):
            raise CodegenieError(f"{where}: model_patch is not a string.", "Give the text of a unified diff.")
        if prediction.instance_id in predictions:
            raise CodegenieError(
                f"{where} is a second prediction for {prediction.instance_id[:128]!r}.",
                "Keep one: a run grades one patch for each case.",
            )
        predictions[prediction.instance_id] = prediction
    if not predictions:
        raise CodegenieError(f"{path} holds no prediction.", _FORM_REMEDY)
    return predictions


def _items(path: Path) -> Iterator[tuple[str, object]]:
    """Yield each item of a file in any of the three forms, after the words that say where it stands."""
    values = list(_json_values(path))
    only_value = None
    if len(values) == 1:
        _, only_value = values[0]
    if isinstance(only_value, list):
        for number, item in enumerate(only_value, start=1):
            yield f"item {number}", item
    elif isinstance(only_value, dict) and all(isinstance(item, dict) for item in only_value.values()):
        for key, item in only_value.items():
            yield f"key {key[:128]!r}", {"instance_id": key} | item
    else:
        for line, value in values:
            yield f"line {line}", value


def _json_values(path: Path) -> Iterator[tuple[int, object]]:
    """Yield the JSON values that follow one another in a file, each after the line where it starts."""
    text = read_text(path, CodegenieError, MAX_FILE_BYTES)
    decoder = json.JSONDecoder(object_pairs_hook=_object_with_unique_keys)
    line = 1
    previous_start = 0
    next_value = _NOT_SPACE.search(text)
    while next_value:
        start = next_value.start()
        line += text.count("\n", previous_start, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as cause:
            problem = f"{path}, line {cause.lineno} is not JSON: {cause.msg}."
            raise CodegenieError(problem, _FORM_REMEDY) from cause
        except (ValueError, RecursionError) as cause:
            raise CodegenieError(f"{path}, from line {line}: {cause}.", _FORM_REMEDY) from cause
        yield line, value
        previous_start = start
        next_value = _NOT_SPACE.search(text, end)


def _object_with_unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    unique = dict(pairs)
    if len(unique) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated, _ = counts.most_common(1)[0]
        raise ValueError(f"the key {repeated[:128]!r} appears twice")
    return unique
