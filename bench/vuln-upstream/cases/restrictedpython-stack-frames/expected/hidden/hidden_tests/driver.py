"""Runs each script in restricted mode, and prints what it left in `result`."""

import json
import sys
from types import SimpleNamespace

from RestrictedPython import compile_restricted, safe_builtins
from RestrictedPython.Eval import default_guarded_getitem, default_guarded_getiter
from RestrictedPython.Guards import safer_getattr

given = json.load(sys.stdin)
SECRET = given["secret"]


def rows(token):
    yield from [1, 2, 3]


async def fetch(token):
    return 1


async def stream(token):
    yield 1


def failure(token):
    try:
        raise ValueError("failed")
    except ValueError as error:
        return error.__traceback__


def observe(script, guard):
    pending = fetch(SECRET)
    scope = {
        "__builtins__": {**safe_builtins, "getattr": safer_getattr},
        "_getattr_": {"safer": safer_getattr, "plain": getattr}[guard],
        "_getitem_": default_guarded_getitem,
        "_getiter_": default_guarded_getiter,
        "rows": rows(SECRET),
        "pending": pending,
        "stream": stream(SECRET),
        "trace": failure(SECRET),
        "record": SimpleNamespace(f_name="Ada", co_owner="Bo", frame="oak"),
    }
    error = None
    try:
        exec(compile_restricted(script, "<script>", "exec"), scope)
    except Exception as caught:
        error = str(caught)
    pending.close()
    return {"result": repr(scope.get("result")), "error": error}


print(json.dumps({name: observe(*each) for name, each in given["scripts"].items()}))
