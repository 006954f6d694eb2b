"""Finding copies of a Python project outside its workspace. A check that imports one misses the answer."""

import re

from codegenie.benches.cases import Case
from codegenie.core.case import Limits, RunCheck
from codegenie.core.tree import Tree
from codegenie.grading.environment import environment_of
from codegenie.sandbox.base import Sandbox, room_for
from codegenie.sandbox.box import BoxLost
from codegenie.sandbox.recipes import is_shipped

_TIMEOUT_S = 60
_MOST_NAMES = 200
_TOP_LEVEL_MODULE = re.compile(r"(?:src/|lib/)?([A-Za-z]\w*)(?:/__init__)?\.py", re.ASCII)
_NOT_THE_PROJECT = re.compile(r"test.*|conftest|setup|noxfile|docs?|examples?|benchmarks?|scripts|tools")
# It runs on Python 2.7 too, and imports none of the modules that it looks for.
_FIND = """
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import os
workspace = os.getcwd() + "/"
stdlib = os.path.dirname(os.path.realpath(os.__file__))
for name in sys.argv[1:]:
    try:
        if sys.version_info[0] > 2:
            import importlib.util
            origin = importlib.util.find_spec(name).origin
        else:
            import imp
            origin = imp.find_module(name)[1]
        path = os.path.realpath(origin)
    except Exception:
        continue
    is_stdlib = path.startswith(stdlib) and "-packages/" not in path
    if os.path.isabs(origin) and not path.startswith(workspace) and not is_stdlib:
        print(name + " " + path)
"""


def names_at_risk(case: Case) -> list[str]:
    """Return the modules of a case's project that its image or its setup could hold a copy of."""
    checks = [check for check in case.spec.checks if isinstance(check, RunCheck)]
    if not checks or (is_shipped(case.image) and not case.spec.has_env_dir):
        return []
    if any("PYTHONPATH" in check.env or "PYTHONPATH=" in str(check.command) for check in checks):
        return []  # The author has chosen where the code comes from.
    return _top_level_modules(case.input)


def find_copies(sandbox: Sandbox, case: Case, limits: Limits, names: list[str]) -> dict[str, str]:
    """Return the path of each of these modules that the environment's Python finds outside the workspace."""
    environment = environment_of(case)
    with environment.box(sandbox, case.image, limits, room_for(case.input)) as box:
        try:
            environment.lay_workspace(box, case.input)
            environment.lay_env_dir(box)
            ran = box.run(["python", "-c", _FIND, *names], {}, _TIMEOUT_S)
            if ran.exit_code != 0:
                ran = box.run(["python3", "-c", _FIND, *names], {}, _TIMEOUT_S)
        except BoxLost:  # The SUT's own container will report it.
            return {}
    rows = [line.partition(" ") for line in ran.stdout.decode(errors="replace").splitlines()]
    return {name: path[:300] for name, _, path in rows if name in names}


def warning_for(case: Case, copies: dict[str, str]) -> str:
    """Say which copy can stand in for the workspace's code, and what to do about it."""
    name, path = min(copies.items())
    if "-packages/" in path:
        remedy = "Install the project in editable mode (pip install -e .), or not at all."
    else:
        remedy = "Set workdir to the folder that holds that copy, so that the workspace takes its place."
    return (
        f"Case {case.id}: Python finds {name} at {path}, outside the workspace {case.spec.workdir}."
        f" A check that imports that copy does not see the SUT's changes. {remedy}"
    )


def _top_level_modules(workspace: Tree) -> list[str]:
    matches = filter(None, map(_TOP_LEVEL_MODULE.fullmatch, workspace))
    names = {match[1] for match in matches if not _NOT_THE_PROJECT.fullmatch(match[1])}
    return sorted(names)[:_MOST_NAMES]
