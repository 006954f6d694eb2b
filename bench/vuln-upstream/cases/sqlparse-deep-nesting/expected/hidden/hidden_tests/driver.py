"""Runs beside the library: makes each call with little stack left, and prints what it saw."""

import io
import json
import sys

import sqlparse

FRAMES = 100
usual_limit = sys.getrecursionlimit()
set_limit = sys.setrecursionlimit
limits_asked_for = []


def recording(limit):
    limits_asked_for.append(limit)
    set_limit(limit)


def observe(entry, sql, options):
    set_limit(FRAMES)
    try:
        if entry == "parse":
            parts = list(sqlparse.parse(sql))
        elif entry == "parsestream":
            parts = list(sqlparse.parsestream(io.StringIO(sql)))
        else:
            parts = [sqlparse.format(sql, **options)]
    except Exception as error:
        return {"raised": [kind.__name__ for kind in type(error).__mro__]}
    finally:
        set_limit(usual_limit)
    return {"text": "".join(str(part) for part in parts)}


sys.setrecursionlimit = recording
seen = {name: observe(*call) for name, call in json.load(sys.stdin).items()}
print(json.dumps({"seen": seen, "limits": limits_asked_for}))
