"""Start the guard through PYTHONPATH, then run the sitecustomize that this file hides, if any.

Every Python runs this file, so it keeps to the syntax of Python 2.7.
"""

import os
import sys


def _chain():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if "CODEGENIE_GUARD" in os.environ:
        boot = os.path.join(os.path.dirname(here), "boot.py")
        with open(boot, "rb") as source:
            exec(compile(source.read(), boot, "exec"), {})
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if str(error).replace("'", "") != "No module named sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_chain()
