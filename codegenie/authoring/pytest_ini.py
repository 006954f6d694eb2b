"""Writing a commit's settings for pytest as a pytest.ini, whichever file it keeps them in."""

import posixpath
import shlex
from contextlib import suppress
from typing import Any

from codegenie.benches import parts
from codegenie.benches.parts.settings import OF_PYTEST, Ini, parse_toml
from codegenie.core.tree import Tree


def pytest_ini(tree: Tree, folder: str) -> str:
    """Return the settings of the first file in `folder` that pytest would take them from."""
    for name in ("pytest.toml", "pytest.ini", ".pytest.ini", *OF_PYTEST):
        entry = tree.get(posixpath.join(folder, name), parts.EMPTY)
        with suppress(ValueError, AttributeError, RecursionError):  # Then pytest cannot read it either.
            section = _section(name, parts.text_of(entry))
            if section:
                return section
    return ""


def _section(name: str, text: str) -> str:
    if not name.endswith(".toml"):
        section = Ini(("pytest", "tool:pytest")).with_settings("", text)
        return section.replace("[tool:pytest]", "[pytest]", 1)
    document = parse_toml(text)
    table = document.get("tool", document).get("pytest", {})
    options = table.get("ini_options", table)
    if not options:
        return ""
    lines = [f"{key} = {_as_text(key, value)}".replace("\n", "\n    ") for key, value in options.items()]
    return "\n".join(["[pytest]", *lines, ""])


def _as_text(key: str, value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    if key == "addopts":
        return shlex.join(map(str, value))
    return "\n".join(map(str, value))
