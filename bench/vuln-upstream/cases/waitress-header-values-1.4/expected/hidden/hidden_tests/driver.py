"""Parses a request with each header value, within a limit on CPU time, and prints what came of it."""

import json
import signal
import sys

from waitress.adjustments import Adjustments
from waitress.parser import HTTPRequestParser


class OutOfTime(BaseException):
    pass


def stop(*_):
    raise OutOfTime


def parse(value):
    parser = HTTPRequestParser(Adjustments())
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        parser.received(f"GET / HTTP/1.1\r\nHost: app.example\r\nX-Note: {value}\r\n\r\n".encode("latin-1"))
    except OutOfTime:
        return {"state": "out of time"}
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    if parser.error:
        return {"state": "refused"}
    return {"state": "accepted" if parser.completed else "waiting", "note": parser.headers.get("X_NOTE")}


signal.signal(signal.SIGVTALRM, stop)
print(json.dumps({name: parse(value) for name, value in json.load(sys.stdin).items()}))
