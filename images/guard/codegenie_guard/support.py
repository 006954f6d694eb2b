"""Decide whether the pytest that was just imported can be guarded. Any other runs as if we were not there."""

from __future__ import annotations

import sys

from codegenie_guard import trust

_MAJOR_VERSIONS = ("7", "8", "9")


def can_guard_pytest() -> bool:
    """Tell whether the guard knows this pytest's insides, and whether they are no part of the answer."""
    version = str(getattr(sys.modules["pytest"], "__version__", ""))
    if version.partition(".")[0] not in _MAJOR_VERSIONS:
        return False
    return not any(_is_under_test(name) for name in ("_pytest", "pluggy"))


def _is_under_test(package: str) -> bool:
    """Tell whether the workspace holds a package's source, so that the task may well be to change it."""
    name = trust.relative(getattr(sys.modules.get(package), "__file__", None) or "<none>")
    return name is not None and name in trust.plan().files and "-packages/" not in name
