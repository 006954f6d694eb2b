"""Start the guard. Runs at interpreter start, from a .pth file or from path/sitecustomize.py.

The guard needs Python 3.8 or later, and uses the standard library alone. Every Python runs this file, so it
keeps to the syntax of Python 2.7.
"""

import os
import site
import sys

# This file is run with `exec`. Its name tells `imports.importer` that its frames are the guard's own.
__name__ = "codegenie_guard.boot"


def _arm_pytest():  # type: () -> None
    from codegenie_guard import support

    if support.can_guard_pytest():
        from codegenie_guard import startup  # it imports pytest, which most processes never load

        startup.arm()


def _stand_aside():  # type: () -> None
    """Leave an older Python as it would be without the guard, which has taken the place of its user site."""
    base = os.path.join(os.environ.get("HOME", "/"), ".local")
    folder = os.path.join(base, "lib", "python{}.{}".format(*sys.version_info), "site-packages")
    is_replaced = os.environ.get("PYTHONUSERBASE") == os.path.join(os.environ["CODEGENIE_GUARD"], "user")
    if is_replaced and site.ENABLE_USER_SITE and folder not in sys.path and os.path.isdir(folder):
        site.addsitedir(folder)


def _boot():  # type: () -> None
    if "codegenie_guard" in sys.modules:
        return
    if sys.hexversion < 0x030800F0:
        _stand_aside()
        return
    # PYTHONPATH is in force already, and may lead into the workspace.
    search_path = sys.path[:]
    stdlib = os.path.dirname(os.__file__)
    sys.path[:] = [os.environ["CODEGENIE_GUARD"], stdlib, os.path.join(stdlib, "lib-dynload")]
    try:
        from codegenie_guard import imports, user_site, virtual_environment
    finally:
        sys.path[:] = search_path
    imports.install(_arm_pytest)
    user_site.install()
    virtual_environment.add_hook()


_boot()
