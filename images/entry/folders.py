"""Working inside folders whatever their modes, and giving them their modes and times afterwards.

A folder must be open to its owner while we work in it, and each file that we make there changes its time.
So what it should look like is noted, and `settle` applies that before a command can see it.
"""

import os
import stat

USUAL_MODE = 0o755

# These are real folders, and open. Each maps to the mode that it gets when we have finished.
final_modes: dict[bytes, int] = {}
final_times: dict[bytes, int] = {}  # in seconds, for those of them that get a time


def is_folder(path: bytes) -> bool:
    """Tell whether a real folder, not a link to one, is at `path`."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except FileNotFoundError:
        return False


def unlock(folder: bytes) -> None:
    """Open a real folder to its owner until `settle`."""
    if folder in final_modes:
        return
    mode = stat.S_IMODE(os.lstat(folder).st_mode)
    final_modes[folder] = mode
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(folder, mode | stat.S_IRWXU)


def forget(folder: bytes) -> None:
    """Drop what was noted about a folder that is gone."""
    final_modes.pop(folder, None)
    final_times.pop(folder, None)


def settle() -> None:
    """Give each folder its mode and its time. Inner ones come first, while they can still be reached."""
    for folder, seconds in final_times.items():
        os.utime(folder, (seconds, seconds))
    for folder in sorted(final_modes, reverse=True):
        os.chmod(folder, final_modes[folder])
    final_modes.clear()
    final_times.clear()
