"""The gate does no I/O, and knows no command line."""

import ast
import re

import pytest

from tests.support import REPO

PURE = [
    *("gate", "conditions", "staleness", "executions", "freshness"),
    *("remedies", "sources", "bounds", "lists"),
    *("pooling", "standing", "notes", "groups", "repeats"),
]
# A pure module may import these modules and names, and the other pure modules. Anything else is refused.
ALLOWED = [
    *("bisect", "collections", "dataclasses", "enum", "functools", "math", "statistics", "typing"),
    *("codegenie.core.waiver", "datetime.datetime"),
    *("numpy", "scipy.special", "scipy.stats"),
    *("codegenie.core.case.Limits", "codegenie.core.digests.value_digest"),
    *("codegenie.core.merge", "codegenie.core.record", "codegenie.core.score"),
    *("codegenie.benches.lint.HELD_OUT_FLOOR", "codegenie.benches.lint.needs_held_out"),
    "codegenie.benches.validation.did_you_mean",
    *("codegenie.evidence.tiers.Tiers", "codegenie.evidence.tiers.DEFAULT_THRESHOLDS"),
    *(f"codegenie.evidence.{name}" for name in PURE),
]
IMPURE_BUILTINS = {"open", "print", "input", "exec", "eval", "__import__"}
COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|\bcodegenie (?:run|regrade|sign|lint|promote)")


def imported_by(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def impurities(source):
    for node in ast.walk(ast.parse(source)):
        for name in imported_by(node):
            if not any(f"{name}.".startswith(f"{allowed}.") for allowed in ALLOWED):
                yield name
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in IMPURE_BUILTINS:
            yield node.id
        if isinstance(node, ast.Attribute) and node.attr in ("now", "utcnow"):
            yield node.attr
        if isinstance(node, ast.Constant) and COMMAND_LINE.search(str(node.value)):
            yield node.value


@pytest.mark.parametrize("name", PURE)
def test_the_module_is_pure(name):
    source = (REPO / "codegenie" / "evidence" / f"{name}.py").read_text()
    assert list(impurities(source)) == []


@pytest.mark.parametrize(
    "planted",
    [
        "from pathlib import Path",
        "import os.path",
        "import time",
        "today = datetime.now()",
        "def late():\n    from codegenie.evidence.chain import Chain",
        "from codegenie.evidence import history",
        "from codegenie.evidence.tiers import Tiers, load_tiers",
        "from . import chain",
        "text = open('trust-tiers.yaml').read()",
        "remedy = 'Name it with --sut.'",
        "remedy = f'codegenie regrade {sequence}'",
    ],
)
def test_a_planted_impurity_is_caught(planted):
    assert len(list(impurities(planted))) == 1
