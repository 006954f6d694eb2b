"""From a hand-written file to a model, with errors that say what to change."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text, slip_near

M = TypeVar("M", bound=BaseModel)
MAX_YAML_DEPTH = 20
_SHOWN = 10


def validate(model: type[M], data: object, path: Path | str, error: type[CodegenieError]) -> M:
    """Validate what a file held. All its faults are raised at once, as `error`."""
    try:
        return model.model_validate(data)
    except ValidationError as cause:
        faults = [_describe(fault, model) for fault in cause.errors()[:_SHOWN]]
        raise error(f"{path}: " + "; ".join(faults) + ".", "Correct it: see docs/formats.md.") from cause


def did_you_mean(word: str, choices: list[str]) -> str:
    """` (did you mean 'x'?)`, or nothing when no choice is close."""
    close = difflib.get_close_matches(word[:100].lower(), choices, n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def read_yaml(path: Path, error: type[CodegenieError]) -> Any:
    """Parse YAML into dicts, lists and strings: `no` and `007` stay what they look like."""
    text = read_text(path, error)
    try:
        _refuse_bombs(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as cause:
        line = cause.problem_mark.line + 1 if cause.problem_mark else 1
        tabbed = "".join(text.split("\n")[line - 1 : line]).lstrip(" ").startswith("\t")
        remedy = "Indent with spaces: YAML allows no tab there." if tabbed else slip_near(text, line, 20)
        raise error(f"{path}, line {line}: {cause.problem}.", remedy or "Correct the YAML there.") from cause
    except yaml.YAMLError as cause:
        raise error(f"{path} is not valid YAML: {str(cause).splitlines()[0]}.", "Correct it.") from cause


class _Loader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _fault(f"the key {key.value[:80]!r} appears twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _refuse_bombs(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise _fault("an alias (*name) is not allowed; write the value out", event.start_mark)
        if depth > MAX_YAML_DEPTH:
            raise _fault(f"nested more than {MAX_YAML_DEPTH} levels deep", event.start_mark)


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    steps = list(fault["loc"])
    # After the index of a check, pydantic names the member of the union; the file has no such key.
    steps = [step for at, step in enumerate(steps) if not (at == 2 and steps[0] == "checks")]
    where = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step[:80]}" for step in steps).lstrip(
        "."
    )
    if fault["type"] == "extra_forbidden":
        if len(steps) > 1 and steps[-1] in model.model_fields:  # easily done in TOML, by appending a line
            return f"unknown key {where!r} (move {steps[-1]!r} up, to the top level of the file)"
        known = [name for name in _field_names(model) if name != steps[-1]]
        return f"unknown key {where!r}{did_you_mean(str(steps[-1]), known)}"
    if fault["type"] == "missing":
        return f"{where!r} is missing"
    if fault["type"] == "union_tag_not_found" and isinstance(fault["input"], dict):
        close = difflib.get_close_matches(
            "kind", [str(key).lower() for key in fault["input"]], n=1, cutoff=0.7
        )
        slip = next((key for key in fault["input"] if [str(key).lower()] == close), None)
        if slip:
            return f"unknown key '{where}.{slip}' (did you mean 'kind'?)"
        return f"'{where}.kind' is missing (command, tests or diff)"
    if fault["type"] == "union_tag_invalid":
        kind = str(fault["ctx"]["tag"])[:60]
        hint = did_you_mean(kind, ["command", "tests", "diff"])
        return f"{where}.kind must be command, tests or diff, not {kind!r}{hint}"
    message = fault["msg"].removeprefix("Value error, ")
    given = f", not {str(fault['input'])[:60]!r}" if isinstance(fault["input"], str | int | float) else ""
    return f"{where}: {message[0].lower()}{message[1:]}{given}".removeprefix(": ")


def _field_names(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _field_names(field.annotation)
    for argument in get_args(annotation):
        yield from _field_names(argument)
