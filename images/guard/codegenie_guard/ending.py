"""Keep the code under test from turning a failed session's exit status into 0.

A command may do as it likes with that status, as in `! pytest` or `pytest || true`. So the guard does not
compare the command's status with the tests' outcomes. It sees to it that the process ends as pytest meant.
"""

from __future__ import annotations

import atexit
import os
import sys

from codegenie_guard import journal

_exit = os._exit
_getpid = os.getpid
_failed_sessions: list[tuple[int, int]] = []  # the process and the exit status of each


def watch() -> None:
    """Register first, so as to run after every exit handler of the application."""
    atexit.register(_at_exit)


def note_failure(status: int) -> None:
    """Note the status of a call that failed. The host then waits to hear that the process ended well."""
    journal.send("failing")
    _failed_sessions.append((_getpid(), int(status)))


def _at_exit() -> None:
    statuses = [status for process, status in _failed_sessions if process == _getpid() and status]
    for _ in statuses:
        journal.send("exited")
    if statuses and _pytest_is_the_program():
        # What is left to run are the finalisers of the application's objects, and any of them could exit.
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except (OSError, ValueError):
                continue
        _exit(statuses[-1])


def _pytest_is_the_program() -> bool:
    program = str(getattr(sys.modules.get("__main__"), "__file__", ""))
    return program.endswith(("/pytest/__main__.py", "/bin/pytest", "/bin/py.test"))
