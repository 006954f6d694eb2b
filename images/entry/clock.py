"""Telling the files that a command wrote from those that were there before it, by modification time."""

import sys
import time

# Linux dates files by this clock, which lags behind the usual one and moves in ticks of 1 to 10 ms.
CLOCK_REALTIME_COARSE = 5
MAX_WAIT_MS = 20


def _file_clock_ns() -> int:
    if sys.platform == "linux":
        return time.clock_gettime_ns(CLOCK_REALTIME_COARSE)
    return time.time_ns()


_program_start_ns = _file_clock_ns()
_command_start_ns = _program_start_ns
_newest_laid_ns = 0


def note_laid(mtime_ns: int) -> None:
    """Remember the time of a file that the host has just laid."""
    global _newest_laid_ns
    _newest_laid_ns = mtime_ns


def note_command_start() -> None:
    """Remember when a command starts. Wait for a new tick, so that no write looks as old as the input."""
    global _command_start_ns
    for _ in range(MAX_WAIT_MS):
        if _file_clock_ns() > _newest_laid_ns:
            break
        time.sleep(0.001)
    _command_start_ns = _file_clock_ns()


def since_command_start(mtime_ns: int) -> int:
    """Count a modification time from the command's start. An earlier time is negative."""
    if _program_start_ns <= mtime_ns < _command_start_ns:
        return -1  # all laid files count as equally old: which of them share a tick is chance
    return mtime_ns - _command_start_ns
