"""The environment of a Node project: the packages of its package-lock.json."""

import base64
import json
import re
from typing import Any

from codegenie.authoring.unfit import Unfit
from codegenie.core.pins import PACKAGE_PIN
from codegenie.core.tree import Entry, Tree
from codegenie.mining.recipes import Recipe, Revision

IMAGE = "node:22"
# How to make each runner report in a form that a check can read.
_COMMANDS = {
    "vitest": "node_modules/.bin/vitest run --reporter=tap-flat",
    "mocha": "node_modules/.bin/mocha --reporter tap",
    "ava": "node_modules/.bin/ava --tap",
}
_BUILT_IN_RUNNER = re.compile(r"node(\s+-\S+)*\s+--test\b[^;&|]*")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "optionalDependencies")
_INSTALL = """\
set -e
export npm_config_cache="$TMPDIR/npm"
find "$WHEELHOUSE" -name '*.tgz' -exec npm cache add {} +
npm ci --no-audit --no-fund
"""
_VARIABLES = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}


def test_command_of(tree: Tree) -> str:
    """Return the command for the runner that package.json's test script names, or else Node's own."""
    scripts = _json_of(tree.get("package.json"), "package.json").get("scripts")
    script = ""
    if isinstance(scripts, dict):
        script = str(scripts.get("test", ""))
    built_in = _BUILT_IN_RUNNER.search(script)
    if built_in:
        return built_in[0].strip()
    for runner, command in _COMMANDS.items():
        if re.search(rf"\b{runner}\b", script):
            return command
    return "node --test"


def node_recipe(revision: Revision, test_command: str) -> Recipe:
    """Install what the parent's lock file pins, which is what `npm ci` would give the SUT."""
    tree = revision.before
    project = _json_of(tree.get("package.json"), "package.json")
    if not any(project.get(key) for key in (*_DEPENDENCY_KEYS, "workspaces")):
        return Recipe(test_command=test_command)
    packages = _json_of(tree.get("package-lock.json"), "package-lock.json").get("packages")
    if not isinstance(packages, dict):
        problem = "It has dependencies, but no package-lock.json of version 2 or later."
        raise Unfit("dependencies", problem, cause=problem)
    pins = {_pin_of(path, package) for path, package in packages.items() if _is_downloaded(path, package)}
    return Recipe(test_command=test_command, wheels=sorted(pins), setup=_INSTALL, env=_VARIABLES)


def _is_downloaded(path: str, package: Any) -> bool:
    if "node_modules/" not in path or not isinstance(package, dict):
        return False
    systems = str(package.get("os", "linux"))
    is_for_linux = "linux" in systems or "!" in systems
    return is_for_linux and not package.get("link") and not package.get("inBundle")


def _pin_of(path: str, package: dict[str, Any]) -> str:
    name = package.get("name") or path.rpartition("node_modules/")[2]
    integrity = re.search(r"sha512-([A-Za-z0-9+/]{86}==)", str(package.get("integrity")))
    pin = ""
    if integrity:
        pin = f"npm:{name}=={package.get('version')} --hash=sha512:{base64.b64decode(integrity[1]).hex()}"
    if not PACKAGE_PIN.fullmatch(pin):
        problem = f"package-lock.json has no release with a sha512 for {name}."
        raise Unfit("dependencies", problem, cause=problem)
    return pin


def _json_of(entry: Entry | None, name: str) -> dict[str, Any]:
    if entry is None:
        return {}
    try:
        return dict(json.loads(entry.read()))
    except (ValueError, TypeError, RecursionError) as cause:
        raise Unfit("dependencies", f"{name} cannot be read: {cause}.") from cause
