"""Stay with a virtual environment that a check has made.

Its Python finds the guard through PYTHONPATH while pip fills it. The command may replace that variable
before it starts pytest, so the guard leaves its start-up hook there.
"""

from __future__ import annotations

import os
import sys

from codegenie_guard import trust


def add_hook() -> None:
    """Copy the hook into this Python's site folder, if that is a check's own and the host has sent one."""
    if sys.prefix == sys.base_prefix or not trust.is_writable_place(os.path.realpath(sys.prefix)):
        return
    version = "python{}.{}".format(*sys.version_info)
    try:
        hook = trust.read(os.path.join(trust.GUARD, "guard.pth"))
        with open(os.path.join(sys.prefix, "lib", version, "site-packages", "guard.pth"), "xb") as file:
            file.write(hook)
    except OSError:  # it is there already, or there is no such folder
        return
