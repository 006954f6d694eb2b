"""$TEST_COMMAND for a case that sets none. It follows from the workspace alone, so it gives nothing away."""

import json
import re

from codegenie.core.case import EnvironmentKeys
from codegenie.core.tree import Tree

_MAX_SETTINGS_BYTES = 2**20
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")
_MAKE_TARGET = re.compile(rb"^test[ \t]*:(?!=)", re.MULTILINE)
# The file at a project's root that shows its kind, and how that kind runs its tests with no network.
_BY_PROJECT_FILE = {
    "Cargo.toml": "cargo test --offline",
    "go.mod": "go test ./...",
    "pom.xml": "mvn --offline test",
    "build.gradle": "gradle --offline test",
    "build.gradle.kts": "gradle --offline test",
}
_PYTHON_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")


def usual_test_command(workspace: Tree, keys: EnvironmentKeys) -> str | None:
    """Return how a project with these files usually runs its tests, or None if they do not show it."""
    has_python_tests = any(_PYTHON_TEST.fullmatch(path.rpartition("/")[2]) for path in workspace)
    if has_python_tests and any(name in workspace for name in _PYTHON_PROJECT_FILES):
        return _pytest_command(workspace, keys)
    for name, command in _BY_PROJECT_FILE.items():
        if name in workspace:
            return command
    if _has_test_script(_small_file(workspace, "package.json")):
        return "npm test"
    if has_python_tests:
        return _pytest_command(workspace, keys)
    if _MAKE_TARGET.search(_small_file(workspace, "Makefile")):
        return "make test"
    return None


def _pytest_command(workspace: Tree, keys: EnvironmentKeys) -> str:
    may_be_installed = keys.has_env_dir or keys.input_from_image or "PYTHONPATH" in keys.env
    has_sources_in_src = any(path.startswith("src/") and path.endswith(".py") for path in workspace)
    if has_sources_in_src and not may_be_installed:
        return "env PYTHONPATH=src python -m pytest"  # with env, it also works as a bare $TEST_COMMAND
    return "python -m pytest"


def _has_test_script(package_json: bytes) -> bool:
    try:
        return bool(json.loads(package_json)["scripts"]["test"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _small_file(workspace: Tree, path: str) -> bytes:
    entry = workspace.get(path)
    if entry is None or entry.kind != "file" or entry.size > _MAX_SETTINGS_BYTES:
        return b""
    return entry.read()
