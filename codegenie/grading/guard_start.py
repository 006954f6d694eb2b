"""Making every Python of a check start the guard, without touching the check's command.

Python runs the .pth files of its site folders at start-up, whatever a command sets. Each image has the
guard's hook there, and this module lays it in other site folders. Variables, which a command can see, are the
last resort.
"""

import posixpath
import re
import shlex
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from codegenie.benches.cases import Case
from codegenie.core.case import RunCheck, TestsCheck
from codegenie.core.tree import Entry, Tree
from codegenie.grading.environment import environment_of
from codegenie.sandbox import recipes
from codegenie.sandbox.assets import SHIPPED
from codegenie.sandbox.box import Box

_PYTHON_VERSIONS = ("2.7", *(f"3.{minor}" for minor in range(4, 20)))
_SITE_FOLDER = re.compile(r"(?:^|/)lib(?:64)?/(?:python|pypy)\d\.\d+t?/site-packages(?=/|$)")
_LAUNCHED_PROGRAMS = ("python", "python3", "pytest", "py.test")


class Starter:
    """Starts the guard in the checks of one answer. `in_container` is false under subprocess isolation."""

    def __init__(self, case: Case, answer: Tree, *, in_container: bool) -> None:
        self._case = case
        self._in_container = in_container
        self._is_our_image = case.image.context is None and case.image.name.startswith(recipes.PREFIX)
        self._workspace_hooks = _hooks_in_virtual_environments(answer)
        self._env_dir_hooks = _hooks_in(environment_of(case).env_dir)

    def prepare(self, box: Box, check: RunCheck, folder: str) -> dict[str, str]:
        """Lay the hooks for the guard in `folder`, and return the variables that it needs besides."""
        given = {**box.env, **check.env}
        env = {}
        box.put(box.places.repo, self._workspace_hooks)
        box.put(box.places.env_dir, self._env_dir_hooks)
        if self._needs_search_path(check):
            box.put(
                folder, {"guard.pth": _hook()}
            )  # The guard copies it into the environments that it meets.
            env["PYTHONPATH"] = _in_front(f"{folder}/path", given.get("PYTHONPATH"))
        if self._distrusts_user_site(check, given):
            env["PYTHONUSERBASE"] = f"{folder}/user"
            box.put(env["PYTHONUSERBASE"], _user_site_hooks())
        if not self._in_container and not box.places.env_dir:
            env |= _launchers(box, folder, given["PATH"])
        return env

    def _needs_search_path(self, check: RunCheck) -> bool:
        """Tell whether a check may make a virtual environment with pytest in it, which has no hook.

        With no network, that takes the case's wheels, or those that another image may hold.
        """
        if check.runner not in (None, "pytest") or self._case.spec.has_env_dir:
            return False
        return bool(self._case.spec.wheels) or (isinstance(check, TestsCheck) and not self._is_our_image)

    def _distrusts_user_site(self, check: RunCheck, given: Mapping[str, str]) -> bool:
        """Tell whether the SUT's code may have left .pth files in the user site, which run before ours.

        A command check keeps the real user site, because its `pip install --user` must outlast it.
        """
        first = next(each for each in self._case.spec.checks if isinstance(each, RunCheck))
        return check.name != first.name and isinstance(check, TestsCheck) and "PYTHONUSERBASE" not in given


@cache
def _hook() -> Entry:
    return Entry.of((SHIPPED / "images" / "guard.pth").read_bytes())


def _user_site_hooks() -> Tree:
    return {f"lib/python{version}/site-packages/guard.pth": _hook() for version in _PYTHON_VERSIONS}


def _hooks_in(tree: Tree) -> dict[str, Entry]:
    """Return a hook for each site folder of a tree."""
    hooks = {}
    for path in tree:
        found = _SITE_FOLDER.search(path)
        if found:
            hooks[f"{path[: found.end()]}/guard.pth"] = _hook()
    return hooks


def _hooks_in_virtual_environments(workspace: Tree) -> dict[str, Entry]:
    homes = {posixpath.dirname(path) for path in workspace if path.endswith("/pyvenv.cfg")}
    if not homes:
        return {}
    # A hook's path is its environment's, then lib, the Python version, site-packages and its own name.
    return {path: hook for path, hook in _hooks_in(workspace).items() if path.rsplit("/", 4)[0] in homes}


def _launchers(box: Box, folder: str, search_path: str) -> dict[str, str]:
    """Start this machine's Python through scripts, because its site folder is not ours to write to."""
    programs = Path(sys.executable).parent
    if not search_path.startswith(f"{programs}:"):
        return {}
    setting = f'PYTHONPATH={shlex.quote(folder)}/path"${{PYTHONPATH:+:$PYTHONPATH}}"'
    scripts = {}
    for name in _LAUNCHED_PROGRAMS:
        if (programs / name).exists():
            script = f'#!/bin/sh\n{setting} exec {shlex.quote(str(programs / name))} "$@"\n'
            scripts[f"bin/{name}"] = Entry.of(script.encode())
    box.put(folder, scripts)
    return {"PATH": _in_front(f"{folder}/bin", search_path)}


def _in_front(folder: str, search_path: str | None) -> str:
    if not search_path:
        return folder
    return f"{folder}:{search_path}"
