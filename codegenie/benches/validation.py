"""Turning a hand-written file into a model, with errors that say what to change."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text, slip_near

M = TypeVar("M", bound=BaseModel)
MAX_YAML_DEPTH = 20
_MAX_FAULTS_SHOWN = 10
_CHECK_KINDS = ["command", "tests", "diff"]


def validate(model: type[M], data: object, path: Path | str, error: type[CodegenieError]) -> M:
    """Validate what a file held. All its faults are raised at once, as `error`."""
    try:
        return model.model_validate(data)
    except ValidationError as cause:
        faults = [_describe(fault, model) for fault in cause.errors()[:_MAX_FAULTS_SHOWN]]
        raise error(f"{path}: " + "; ".join(faults) + ".", "Correct it: see docs/formats.md.") from cause


def did_you_mean(word: str, choices: list[str]) -> str:
    """Return ` (did you mean 'x'?)` for the closest choice, or an empty string when none is close."""
    close = difflib.get_close_matches(word[:100].lower(), choices, n=1)
    if not close:
        return ""
    return f" (did you mean {close[0]!r}?)"


def read_yaml(path: Path, error: type[CodegenieError]) -> Any:
    """Parse YAML into dicts, lists and strings: `no` and `007` stay what they look like."""
    text = read_text(path, error)
    try:
        _refuse_bombs(text)
        return yaml.load(text, _UniqueKeyLoader)
    except yaml.MarkedYAMLError as cause:
        line = 1
        if cause.problem_mark:
            line = cause.problem_mark.line + 1
        raise error(f"{path}, line {line}: {cause.problem}.", _yaml_remedy(text, line)) from cause
    except yaml.YAMLError as cause:
        raise error(f"{path} is not valid YAML: {str(cause).splitlines()[0]}.", "Correct it.") from cause


def _yaml_remedy(text: str, line: int) -> str:
    lines = text.split("\n")
    if line <= len(lines) and lines[line - 1].lstrip(" ").startswith("\t"):
        return "Indent with spaces: YAML allows no tab there."
    return slip_near(text, line, 20) or "Correct the YAML there."


class _UniqueKeyLoader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _yaml_error(f"the key {key.value[:80]!r} appears twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _refuse_bombs(text: str) -> None:
    """Refuse aliases and deep nesting, by which a small file could exhaust the memory or the stack."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            raise _yaml_error("an alias (*name) is not allowed; write the value out", event.start_mark)
        if depth > MAX_YAML_DEPTH:
            raise _yaml_error(f"values are nested more than {MAX_YAML_DEPTH} levels deep", event.start_mark)


def _yaml_error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    """Say what one of pydantic's faults means, in terms of the file's own keys."""
    steps = list(fault["loc"])
    if len(steps) > 2 and steps[0] == "checks":
        del steps[2]  # After a check's index, pydantic names its kind. The file has no such key.
    key = _dotted_key(steps)
    if fault["type"] == "extra_forbidden":
        return _describe_unknown_key(steps, model)
    if fault["type"] == "missing":
        return f"{key!r} is missing"
    if fault["type"] == "union_tag_not_found" and isinstance(fault["input"], dict):
        return _describe_missing_kind(key, fault["input"])
    if fault["type"] == "union_tag_invalid":
        kind = str(fault["ctx"]["tag"])[:60]
        return f"{key}.kind must be command, tests or diff, not {kind!r}{did_you_mean(kind, _CHECK_KINDS)}"
    message = fault["msg"].removeprefix("Value error, ")
    message = message[0].lower() + message[1:]
    if isinstance(fault["input"], str | int | float):
        message += f", not {str(fault['input'])[:60]!r}"
    if not key:
        return message
    return f"{key}: {message}"


def _dotted_key(steps: Sequence[str | int]) -> str:
    """Return a key such as `checks[1].name`. Items are counted from 1."""
    key = ""
    for step in steps:
        if isinstance(step, int):
            key += f"[{step + 1}]"
        else:
            key += f".{step[:80]}"
    return key.lstrip(".")


def _describe_unknown_key(steps: Sequence[str | int], model: type[BaseModel]) -> str:
    key = _dotted_key(steps)
    name = steps[-1]
    # In TOML, a line that is appended to the file lands in its last table.
    if len(steps) > 1 and name in model.model_fields:
        return f"unknown key {key!r} (move {name!r} up, to the top level of the file)"
    others = [other for other in _field_names(model) if other != name]
    return f"unknown key {key!r}{did_you_mean(str(name), others)}"


def _describe_missing_kind(key: str, check: dict[Any, Any]) -> str:
    names = {str(name).lower(): name for name in check}
    close = difflib.get_close_matches("kind", names, n=1, cutoff=0.7)
    if close:
        return f"unknown key '{key}.{names[close[0]]}' (did you mean 'kind'?)"
    return f"'{key}.kind' is missing (command, tests or diff)"


def _field_names(annotation: Any) -> Iterator[str]:
    """Yield the names of a model's fields, and of the fields of every model within it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _field_names(field.annotation)
    for argument in get_args(annotation):
        yield from _field_names(argument)
