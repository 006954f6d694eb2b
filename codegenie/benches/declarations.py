"""What a bench declares about itself. Its Python files are parsed, never imported."""

import ast
from pathlib import Path
from typing import Annotated

from pydantic import Field, RootModel

from codegenie.benches.validation import read_yaml, validate
from codegenie.core.errors import BenchInvalid, FailureModeTaxonomyInvalid
from codegenie.core.files import read_text
from codegenie.core.model import Model, banned_word_in
from codegenie.core.registry import TaskClass
from codegenie.core.score import RESERVED_PREFIXES, Severity


class _Registration(Model):
    name: str
    min_cases_for_promotion: dict[str, Annotated[int, Field(ge=1, strict=True)]] = Field(default_factory=dict)


class _Failure(Model):
    severity: Severity
    description: str = Field(min_length=1)


def read_registration(bench: Path) -> TaskClass:
    """The literal arguments of registration.py's one `register_task_class` call."""
    path = bench / "registration.py"
    example = f'Write @register_task_class("{bench.name}", min_cases_for_promotion={{"bronze": 10}}), once.'
    calls = [
        node
        for node in ast.walk(parse_python(path))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", getattr(node.func, "attr", None)) == "register_task_class"
    ]
    if len(calls) != 1 or len(calls[0].args) > 1:
        raise BenchInvalid(f"{path} must call register_task_class exactly once, with one name.", example)
    nodes = dict(zip(["name"], calls[0].args, strict=False)) | {
        str(word.arg): word.value for word in calls[0].keywords
    }
    try:
        arguments = {name: ast.literal_eval(node) for name, node in nodes.items()}
    except (ValueError, TypeError) as cause:
        raise BenchInvalid(
            f"{path}, line {calls[0].lineno}: the arguments must be literals, as this file is never run.",
            example,
        ) from cause
    declared = validate(_Registration, arguments, path, BenchInvalid)
    if declared.name != bench.name:
        raise BenchInvalid(f"{path} registers {declared.name!r}, but its folder is {bench.name!r}.", example)
    minimums = {tier.lower(): count for tier, count in declared.min_cases_for_promotion.items()}
    return TaskClass(declared.name, minimums)


def read_breakdown_keys(bench: Path) -> frozenset[str]:
    """The values of the BreakdownKey enum in breakdown_keys.py."""
    path = bench / "breakdown_keys.py"
    example = 'Write class BreakdownKey(StrEnum), with members such as TESTS_PASSED = "tests_passed".'
    enums = [
        node
        for node in parse_python(path).body
        if isinstance(node, ast.ClassDef) and node.name == "BreakdownKey"
    ]
    if len(enums) != 1:
        raise BenchInvalid(f"{path} must define the class BreakdownKey, once.", example)
    keys = []
    for member in enums[0].body:
        if isinstance(member, ast.Assign | ast.AnnAssign):
            if not (isinstance(member.value, ast.Constant) and isinstance(member.value.value, str)):
                raise BenchInvalid(f"{path}, line {member.lineno}: a key must be a string literal.", example)
            keys.append(member.value.value)
    if banned := [f"{key!r} contains {word!r}" for key in keys if (word := banned_word_in(key))]:
        raise BenchInvalid(
            f"{path} has a banned breakdown key: {', '.join(banned)}.",
            "A breakdown holds measured facts, not opinions: remove or rename the key.",
        )
    return frozenset(keys)


def read_taxonomy(bench: Path) -> dict[str, Severity]:
    """The severity of each code in failure_modes.yaml."""
    path, error = bench / "failure_modes.yaml", FailureModeTaxonomyInvalid
    content = read_yaml(path, error)
    failures = validate(RootModel[dict[str, _Failure]], {} if content is None else content, path, error).root
    for code, failure in failures.items():
        if code.startswith(RESERVED_PREFIXES) and failure.severity != "block":
            raise error(f"{path}: {code!r} is reserved for the harness, and always blocks.", "Remove it.")
    return {code: failure.severity for code, failure in failures.items()}


def parse_python(path: Path) -> ast.Module:
    """A bench's Python file as a syntax tree."""
    try:
        return ast.parse(read_text(path, BenchInvalid))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as cause:
        raise BenchInvalid(f"{path} is not valid Python: {cause}.", "Correct its syntax.") from cause
