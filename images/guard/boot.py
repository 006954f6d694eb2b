"""Start the guard. Runs at interpreter start, from a .pth file or from path/sitecustomize.py.

The guard runs in any image's Python from 3.8 on, and uses the standard library alone.
"""

# This file is run with `exec`. Its name tells `imports.importer` that its frames are the guard's own.
__name__ = "codegenie_guard.boot"


def _arm_pytest() -> None:
    from codegenie_guard import startup  # it imports pytest, which most processes never load

    startup.arm()


def _boot() -> None:
    import os
    import sys

    if "codegenie_guard" in sys.modules or sys.hexversion < 0x030800F0:
        return
    # PYTHONPATH is in force already, and may lead into the workspace.
    search_path = sys.path[:]
    stdlib = os.path.dirname(os.__file__)
    sys.path[:] = [os.environ["CODEGENIE_GUARD"], stdlib, os.path.join(stdlib, "lib-dynload")]
    try:
        from codegenie_guard import imports, user_site
    finally:
        sys.path[:] = search_path
    imports.install(_arm_pytest)
    user_site.install()


_boot()
