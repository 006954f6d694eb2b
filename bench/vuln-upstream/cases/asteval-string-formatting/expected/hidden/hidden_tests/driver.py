"""Runs each script in a new interpreter, and prints its result and its messages."""

import datetime
import io
import json
import sys

from asteval import Interpreter

given = json.load(sys.stdin)
SECRET = given["secret"]


class Sensor:
    def __init__(self):
        self.name = "north"

    def __format__(self, spec):
        return "sensor" + spec

    def read(self, token=SECRET):
        return 1

    def format(self, digits):
        return f"{self.name}:{digits}"


def rows(token):
    yield 1


def observe(script):
    messages = io.StringIO()
    interpreter = Interpreter(use_numpy=False, writer=messages, err_writer=messages)
    interpreter.symtable.update(sensor=Sensor(), rows=rows(SECRET), day=datetime.date(2020, 3, 4))
    result = interpreter(script)
    return {"result": repr(result), "messages": messages.getvalue()}


print(json.dumps({name: observe(script) for name, script in given["scripts"].items()}))
