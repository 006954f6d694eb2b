"""What a bench declares about itself. Its Python files are parsed, never imported."""

import ast
import difflib
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field, RootModel

from codegenie.benches.validation import read_yaml, validate
from codegenie.core.errors import BenchInvalid, FailureModeTaxonomyInvalid
from codegenie.core.files import read_text
from codegenie.core.model import Model, banned_word_in
from codegenie.core.registry import TaskClass
from codegenie.core.score import RESERVED_PREFIXES, Severity

# A bench has all of these files or none of them. Each is given with what it must hold.
RUBRIC_FILES = {
    "rubric.py": "def score(case, harness_output)",
    "breakdown_keys.py": "class BreakdownKey(StrEnum), with the keys that a score may carry",
    "failure_modes.yaml": "each code with its severity and description, or {} for none",
}


class _Registration(Model):
    name: str
    min_cases_for_promotion: dict[str, Annotated[int, Field(ge=1, strict=True)]] = Field(default_factory=dict)


class _FailureMode(Model):
    severity: Severity
    description: str = Field(min_length=1)


def read_registration(bench: Path) -> TaskClass:
    """Read the literal arguments of the one `register_task_class` call in registration.py."""
    path = bench / "registration.py"
    example = f'Write @register_task_class("{bench.name}", min_cases_for_promotion={{"bronze": 10}}), once.'
    all_calls = [node for node in ast.walk(parse_python(path)) if isinstance(node, ast.Call)]
    calls = [call for call in all_calls if _called_name(call) == "register_task_class"]
    if len(calls) != 1 or len(calls[0].args) > 1:
        raise BenchInvalid(f"{path} must call register_task_class exactly once, with one name.", example)
    call = calls[0]
    try:
        arguments = _literal_arguments(call)
    except (ValueError, TypeError) as cause:
        problem = f"{path}, line {call.lineno}: the arguments must be literals, as this file is never run."
        raise BenchInvalid(problem, example) from cause
    declared = validate(_Registration, arguments, path, BenchInvalid)
    if declared.name != bench.name:
        raise BenchInvalid(f"{path} registers {declared.name!r}, but its folder is {bench.name!r}.", example)
    minimums = {tier.lower(): count for tier, count in declared.min_cases_for_promotion.items()}
    return TaskClass(declared.name, minimums)


def _called_name(call: ast.Call) -> str | None:
    if isinstance(call.func, ast.Name):
        return call.func.id
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    return None


def _literal_arguments(call: ast.Call) -> dict[str, object]:
    arguments = {}
    if call.args:
        arguments["name"] = ast.literal_eval(call.args[0])
    for keyword in call.keywords:
        arguments[str(keyword.arg)] = ast.literal_eval(keyword.value)
    return arguments


def has_rubric(bench: Path) -> bool:
    """Say whether a bench has a rubric, or is graded by the built-in rule.

    Anything in between raises, since a lost or misnamed rubric must never change the grading in silence.
    """
    for error in missing_rubric_files(bench).values():
        raise error
    names = sorted(os.listdir(bench))
    if "rubric.py" in names:
        return True
    for name in names:
        meant = _rubric_file_meant_by(name)
        if meant:
            raise BenchInvalid(
                f"{bench / name} would not be read, so the built-in rule would grade this bench.",
                f"Rename it to {meant}. If the bench is to have no rubric, remove it.",
            )
    return False


def missing_rubric_files(bench: Path) -> dict[Path, BenchInvalid]:
    """Return an error for each missing file of a rubric that the bench has in part."""
    names = os.listdir(bench)  # These are exact, even on a disk that ignores letter case.
    if not any(name in names for name in RUBRIC_FILES):
        return {}
    errors = {}
    for name, content in RUBRIC_FILES.items():
        path = bench / name
        if name not in names or not path.is_file():
            errors[path] = BenchInvalid(
                f"{path} is missing. A rubric is three files: {', '.join(RUBRIC_FILES)}.",
                f"Add the rest ({name} holds {content}), or remove all three to use the built-in rule.",
            )
    return errors


def _rubric_file_meant_by(name: str) -> str | None:
    """Return the file of a rubric that `name` nearly is, as Rubric.py and failure_modes.yml nearly are."""
    name = name.lower()
    if name.startswith(".") or name.endswith(".md"):
        return None
    without_extra_suffixes = ".".join(name.split(".")[:2])
    close = difflib.get_close_matches(without_extra_suffixes, RUBRIC_FILES, n=1, cutoff=0.8)
    return next(iter(close), None)


def read_breakdown_keys(bench: Path) -> frozenset[str]:
    """Read the values of the BreakdownKey enum in breakdown_keys.py."""
    path = bench / "breakdown_keys.py"
    example = 'Write class BreakdownKey(StrEnum), with members such as TESTS_PASSED = "tests_passed".'
    classes = [node for node in parse_python(path).body if isinstance(node, ast.ClassDef)]
    enums = [node for node in classes if node.name == "BreakdownKey"]
    if len(enums) != 1:
        raise BenchInvalid(f"{path} must define the class BreakdownKey, once.", example)
    keys = []
    for member in enums[0].body:
        if not isinstance(member, ast.Assign | ast.AnnAssign):
            continue
        if not (isinstance(member.value, ast.Constant) and isinstance(member.value.value, str)):
            raise BenchInvalid(f"{path}, line {member.lineno}: a key must be a string literal.", example)
        keys.append(member.value.value)
    _refuse_banned_keys(path, keys)
    return frozenset(keys)


def _refuse_banned_keys(path: Path, keys: list[str]) -> None:
    complaints = []
    for key in keys:
        word = banned_word_in(key)
        if word:
            complaints.append(f"{key!r} contains {word!r}")
    if complaints:
        raise BenchInvalid(
            f"{path} has a banned breakdown key: {', '.join(complaints)}.",
            "A breakdown holds measured facts, not opinions: remove or rename the key.",
        )


def read_taxonomy(bench: Path) -> dict[str, Severity]:
    """Read the severity of each code in failure_modes.yaml."""
    path = bench / "failure_modes.yaml"
    content = read_yaml(path, FailureModeTaxonomyInvalid)
    if content is None:
        return {}
    modes = validate(RootModel[dict[str, _FailureMode]], content, path, FailureModeTaxonomyInvalid).root
    for code, mode in modes.items():
        if code.startswith(RESERVED_PREFIXES) and mode.severity != "block":
            raise FailureModeTaxonomyInvalid(
                f"{path}: {code!r} is reserved for the harness, and always blocks.", "Remove it."
            )
    return {code: mode.severity for code, mode in modes.items()}


def parse_python(path: Path) -> ast.Module:
    """Parse one of a bench's Python files into a syntax tree."""
    try:
        return ast.parse(read_text(path, BenchInvalid))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as cause:
        raise BenchInvalid(f"{path} is not valid Python: {cause}.", "Correct its syntax.") from cause
