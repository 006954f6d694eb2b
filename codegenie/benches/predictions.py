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
_NOT_SPACE = re.compile(r"[^\s\ufeff]")  # files that were joined may each bring a BOM
_FORM = 'Write one object a line, with "instance_id" and "model_patch": see docs/formats.md.'


class Prediction(BaseModel):
    """One patch. Agents add keys of their own, which are passed over."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    instance_id: str = Field(min_length=1)
    model_patch: Any  # checked by `read_predictions`: pydantic refuses text that carries raw bytes
    model_name_or_path: str | None = None


def read_predictions(path: Path) -> dict[str, Prediction]:
    """Each prediction by its instance id, which may occur only once."""
    predictions: dict[str, Prediction] = {}
    for place, item in _items(path):
        where = f"{path}, {place}"
        if not isinstance(item, dict):
            raise CodegenieError(f"{where} is not a JSON object.", _FORM)
        prediction = validate(Prediction, item, where, CodegenieError)
        if not isinstance(prediction.model_patch, str | None):
            raise CodegenieError(f"{where}: model_patch is not a string.", "Give the text of a unified diff.")
        if predictions.setdefault(prediction.instance_id, prediction) is not prediction:
            raise CodegenieError(
                f"{where} is a second prediction for {prediction.instance_id[:128]!r}.",
                "Keep one: a run grades one patch for each case.",
            )
    if not predictions:
        raise CodegenieError(f"{path} holds no prediction.", _FORM)
    return predictions


def _items(path: Path) -> Iterator[tuple[str, object]]:
    values = list(_values(path))
    whole = values[0][1] if len(values) == 1 else None
    if isinstance(whole, list):
        yield from ((f"item {number}", item) for number, item in enumerate(whole, start=1))
    elif isinstance(whole, dict) and all(isinstance(item, dict) for item in whole.values()):
        yield from ((f"key {key[:128]!r}", {"instance_id": key} | item) for key, item in whole.items())
    else:
        yield from ((f"line {line}", value) for line, value in values)


def _values(path: Path) -> Iterator[tuple[int, object]]:
    """The JSON values in a file, one after another, each with the line where it starts."""
    text = read_text(path, CodegenieError, MAX_FILE_BYTES)
    decoder, end, line, counted = json.JSONDecoder(object_pairs_hook=_unique_keys), 0, 1, 0
    while value := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, value.start()), value.start()
        try:
            item, end = decoder.raw_decode(text, value.start())
        except json.JSONDecodeError as cause:
            raise CodegenieError(f"{path}, line {cause.lineno} is not JSON: {cause.msg}.", _FORM) from cause
        except (ValueError, RecursionError) as cause:
            raise CodegenieError(f"{path}, from line {line}: {cause}.", _FORM) from cause
        yield line, item


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(unique := dict(pairs)) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {twice[:128]!r} appears twice")
    return unique
