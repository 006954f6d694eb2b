"""Runs the command line once for each list of arguments, and prints what happened."""

import builtins
import io
import json
import sys

from tqdm.cli import main

builtins.PLANTED = planted = []


def observe(arguments, data):
    planted.clear()
    bar, out, error = io.StringIO(), io.BytesIO(), None
    sys.stdin = io.TextIOWrapper(io.BytesIO(data.encode()))
    sys.stdout = writer = io.TextIOWrapper(out)
    try:
        main(bar, arguments)
    except (Exception, SystemExit) as caught:
        error = type(caught).__name__
    finally:
        sys.stdout = sys.__stdout__
    writer.flush()
    last_bar = bar.getvalue().split("\r")[-1].strip()
    return {"marker": list(planted), "error": error, "out": out.getvalue().decode(), "bar": last_bar}


print(json.dumps({name: observe(*given) for name, given in json.load(sys.stdin).items()}))
