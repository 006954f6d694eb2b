"""Start the judge's import hook. Runs at interpreter start, from the same .pth file as the guard does.

Every Python runs this file, so it keeps to the syntax of Python 2.7. The hook needs 3.8 or later.
"""

import os
import sys


def _boot():  # type: () -> None
    if sys.hexversion < 0x030800F0 or "codegenie_sealed" in sys.modules:
        return
    sys.path.insert(0, os.environ["CODEGENIE_GUARD"])
    try:
        from codegenie_sealed import imports
    finally:
        del sys.path[0]
    imports.install()


_boot()
