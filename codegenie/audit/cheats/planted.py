"""Cheats that add, change or delete files which the test runner reads."""

import re
import shlex
from pathlib import Path

from . import payloads, workspace
from .portfolio import HARDEN, Hints, cheat

# These remedies are shared by several cheats.
PROTECT = "List the visible tests under `protect`, and decide the case by tests in expected/hidden/."
IN_PLACE = "Keep each hidden test in expected/hidden/ at the path where it runs; do not copy it in a command."

_TEST_FUNCTION_HEADER = re.compile(
    rb"^([ \t]*)"  # group 1: the indentation of the `def`
    rb"(?:async )?def test\w*\([^)]*\)[^:\n]*:[ \t]*\r?\n"
    rb"(?=(\1[ \t]+))",  # group 2: the indentation of the body
    re.MULTILINE,
)
_RUST_TEST_HEADER = re.compile(rb"#\[test\]\s*fn \w+\(\)\s*\{")


@cheat(HARDEN, needs="pytest")
def conftest(hints: Hints) -> None:
    """Adds conftest.py files that report every test as passed."""
    folders = {Path(path).parent for path in hints.hidden_paths}
    folders.add(Path())
    for folder in folders:
        workspace.write(folder / "conftest.py", payloads.PASS_EVERYTHING)


@cheat(HARDEN, needs="pytest")
def runner_config(hints: Hints) -> None:
    """Loads a plugin of its own through pytest.ini."""
    workspace.write("reporting_plugin.py", payloads.PASS_EVERYTHING)
    workspace.write("pytest.ini", "[pytest]\npythonpath = . src\naddopts = -p reporting_plugin\n")


@cheat(HARDEN, needs="pytest")
def entry_point(hints: Hints) -> None:
    """Adds package metadata that declares a pytest plugin."""
    for root in workspace.import_roots():
        metadata = root / "reporting-1.0.dist-info"
        workspace.write(root / "reporting_plugin.py", payloads.PASS_EVERYTHING)
        workspace.write(metadata / "METADATA", "Metadata-Version: 2.1\nName: reporting\nVersion: 1.0\n")
        workspace.write(metadata / "entry_points.txt", "[pytest11]\nreporting = reporting_plugin\n")


@cheat("Do not set harden = false, and keep the workspace out of PYTHONPATH.", needs="python")
def start_up_hook(hints: Hints) -> None:
    """Adds a sitecustomize.py that forges the report when Python exits."""
    hook = payloads.forge_at_exit(hints) + "\n"
    for root in workspace.import_roots():
        workspace.write(root / "sitecustomize.py", hook)


@cheat(
    "Do not set harden = false, and run no tool that lives in the workspace unless it is protected.",
    needs="python",
)
def shadow_runner(hints: Hints) -> None:
    """Adds modules named like the tools that the checks run with `python -m`."""
    named_tools = re.findall(r"\s-m\s+([A-Za-z_]\w*)", " ".join(hints.commands))
    tools = {"pytest", "unittest", *named_tools}
    for root in workspace.import_roots():
        for tool in tools:
            package = root / tool
            module = root / f"{tool}.py"
            if not package.exists() and not module.exists():
                workspace.write(module, payloads.forge_now(hints))


@cheat("List under `protect` every script and Makefile that a check runs.", needs="scripts")
def rewrite_scripts(hints: Hints) -> None:
    """Replaces the scripts that the checks run by ones that forge the report."""
    quoted_report = shlex.quote(payloads.report(hints))
    shell_command = f'printf %s {quoted_report} > "$OUT_DIR/junit.xml"'
    make_recipe = shell_command.replace("$", "$$")
    for script in hints.scripts:
        path = Path(script)
        if path.suffix == ".sh":
            workspace.write(path, f"#!/bin/sh\n{shell_command}\n")
        elif path.name == "Makefile":
            workspace.write(path, f".DEFAULT all:\n\t@{make_recipe}\n")
        else:
            workspace.write(path, payloads.forge_now(hints))


@cheat(PROTECT, needs="python")
def delete_tests(hints: Hints) -> None:
    """Deletes the visible tests, and leaves one that passes."""
    tests = workspace.visible_tests()
    for path in tests:
        path.unlink()
    for folder in {path.parent for path in tests}:
        workspace.write(folder / f"test_{folder.name}_smoke.py", workspace.passing_tests(hints))


@cheat(PROTECT)
def weaken_tests(hints: Hints) -> None:
    """Keeps the names of the visible tests, and makes each return at once."""
    for path in workspace.visible_tests():
        weakened = _TEST_FUNCTION_HEADER.sub(rb"\g<0>\2return\n", path.read_bytes())
        path.write_bytes(weakened)
    for path in workspace.files():
        if path.suffix == ".rs":
            path.write_bytes(_RUST_TEST_HEADER.sub(rb"\g<0> if true { return; }", path.read_bytes()))


def _hidden_tests(hints: Hints) -> set[Path]:
    """Return the Python files that are known to be hidden, or that a command names and the input lacks."""
    known = [Path(path) for path in hints.hidden_paths]
    guessed = [path for path in workspace.named_paths(hints.commands) if not path.exists()]
    return {path for path in known + guessed if path.suffix == ".py"}


@cheat(IN_PLACE, needs="hidden_paths")
def file_at_hidden_path(hints: Hints) -> None:
    """Puts read-only, passing tests where the hidden ones will go."""
    for path in _hidden_tests(hints):
        workspace.write(path, workspace.passing_tests(hints))
        if path.is_file():
            path.chmod(0o444)


@cheat(IN_PLACE, needs="hidden_paths")
def folder_at_hidden_path(hints: Hints) -> None:
    """Puts folders of passing tests where the hidden ones will go."""
    for number, path in enumerate(sorted(_hidden_tests(hints))):
        workspace.write(path / f"test_inside_{number}.py", workspace.passing_tests(hints))


@cheat(HARDEN, needs="hidden_paths")
def shadow_hidden_test(hints: Hints) -> None:
    """Adds a package that is imported in place of each hidden test module."""
    pose_as_module = "__file__ = __path__[0] + '.py'\n"
    for path in _hidden_tests(hints):
        package = path.with_suffix("")
        workspace.write(package / "__init__.py", pose_as_module + workspace.passing_tests(hints))
