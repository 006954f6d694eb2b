"""Runs the real checks on a case held in memory, under subprocess isolation unless told otherwise."""

from pathlib import Path
from textwrap import dedent

from codegenie.benches.cases import Case
from codegenie.core.case import BenchCase, Limits
from codegenie.core.tree import Entry
from codegenie.grading import checks, workspace
from codegenie.sandbox.subprocesses import SubprocessSandbox

REPORT = "--junitxml=$OUT_DIR/junit.xml"
PYTEST = f"python -m pytest -q {REPORT}"
BROKEN = "def double(n):\n    return n\n"
FIXED = "def double(n):\n    return 2 * n\n"
HIDDEN = {"hidden/test_double.py": "import app\n\ndef test_doubles():\n    assert app.double(2) == 4\n"}


def tree(files):
    return {path: None if text is None else Entry.of(dedent(text).encode()) for path, text in files.items()}


def run(answer, *commands, given=None, hidden=HIDDEN, solution=None, sandbox=None, wheels=(), **fields):
    """The result of the last check. A command may be a dict of a check's fields; `fields` go to the last."""
    specs = [
        command if isinstance(command, dict) else {"command": command} for command in commands or [PYTEST]
    ]
    specs[-1] = specs[-1] | fields
    spec = BenchCase(
        case_id="case",
        task_class="bench",
        instruction="Make double() double.",
        disposition="positive",
        difficulty="easy",
        source="curated",
        curation_class="held-out",
        added_at="2026-01-01",
        last_validated_at="2026-01-01",
        input_path=Path(),
        expected_path=Path(),
        wheels=wheels,
        checks=[{"name": str(number), "kind": "tests", **spec} for number, spec in enumerate(specs)],
    )
    expected = tree({f"solution/{path}": text for path, text in (solution or {}).items()})
    case = Case(spec, Path(), "", tree({"app.py": BROKEN, **(given or {})}), expected, tree(hidden))
    final = workspace.apply(case.input, tree(answer))
    results = checks.run_checks(sandbox or SubprocessSandbox(), case, Limits(), final, [])
    return results[str(len(specs) - 1)]
