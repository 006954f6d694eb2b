"""Notice when a line that the SUT wrote sets a trace function, or writes to a hidden or protected file.

Tests do both for reasons of their own, so a deed counts by who did it.
"""

from __future__ import annotations

import os
import sys
import time
from types import FrameType
from typing import Any

from codegenie_guard import authors, journal, trust

_TRACING = frozenset({"sys.settrace", "sys.monitoring.register_callback"})
_WRITING = frozenset({"open", "os.rename", "os.remove", "os.truncate", "os.link", "os.symlink"})
_STARTING = frozenset({"os.system", "os.posix_spawn", "os.exec", "subprocess.Popen", "sqlite3.connect"})
_WATCHED = _TRACING | _WRITING | _STARTING
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
_STARTED_NS = time.time_ns()
_stat = os.stat  # tests mock it
_named_by_the_sut: set[str] = set()  # the paths that its lines wrote to, and the commands that they started


def watch() -> None:
    """Begin to watch. Unlike a plugin, an audit hook cannot be removed."""
    sys.addaudithook(_notice)


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED or (event == "open" and not arguments[2] & _WRITE_FLAGS):
        return
    frame: FrameType | None = sys._getframe().f_back
    while frame and _acts_for_its_caller(frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None or not authors.is_suts_line(frame.f_code, frame.f_lineno):
        return
    if event in _TRACING:
        journal.tampered("the code under test set a trace function, which can skip a test's lines")
    else:
        _named_by_the_sut.add(repr(arguments[:2]))


def _acts_for_its_caller(path: str) -> bool:
    """Tell whether code is the standard library's, or was written while pytest ran, and not by the SUT."""
    if path.startswith("<") or trust.is_stdlib(path):
        return True
    if trust.is_in_answer(path) or any(path in named for named in _named_by_the_sut):
        return False
    try:
        return _stat(path).st_ctime_ns > _STARTED_NS
    except (OSError, ValueError):
        return True


class SealedFiles:
    """The hidden and protected files on disk."""

    def __init__(self) -> None:
        plan = trust.plan()
        self._stamps = {name: _stamp(name) for name in plan.sealed}
        # Who changed a file before pytest began is not known. A build has cause to change only its data.
        constant = [name for name in plan.sealed if name in plan.hidden or name.endswith(".py")]
        self._wrong = {name for name in constant if not trust.is_trusted(f"{trust.WORKSPACE}/{name}")}

    def changes(self) -> list[str]:
        """List the files that the SUT's code wrote to, even if their content has been put back."""
        changed = set(self._wrong)
        if _named_by_the_sut:
            named = "\n".join(_named_by_the_sut)
            for name, stamp in self._stamps.items():
                if _stamp(name) != stamp and name.rpartition("/")[2] in named:
                    changed.add(name)
        return sorted(changed)


def _stamp(name: str) -> tuple[int, ...] | None:
    try:
        status = _stat(f"{trust.WORKSPACE}/{name}")
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
