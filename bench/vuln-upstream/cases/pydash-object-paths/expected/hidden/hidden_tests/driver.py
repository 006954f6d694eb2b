"""Calls pydash on fresh objects, and prints each result and the state afterwards."""

import json
import sys
from collections import UserDict, namedtuple

import pydash

given = json.load(sys.stdin)
SECRET = given["secret"]
SETTINGS = {}
Point = namedtuple("Point", "x y")


def observe(function, target, arguments):
    class Account:
        role = "reader"

        def __init__(self):
            self.name = "Ada"
            self._note = "mine"
            self.first__last = "both"
            self.tags = ["a", "b"]
            self.point = Point(1, 2)
            self.extra = {"__kind__": "person", "__globals__": {"x": 1}}
            self.options = UserDict(colour="red")

        def greet(self, word="Hello", token=SECRET):
            return f"{word}, {self.name}"

    SETTINGS.clear()
    SETTINGS["mode"] = "safe"
    account = Account()
    subject = {"object": account, "list": [account], "dict": {"owner": account}}[target]
    try:
        result = getattr(pydash, function)(subject, *arguments)
        seen = {"result": "the subject" if result is subject else repr(result)}
    except Exception as error:
        seen = {"error": str(error)}
    shared = [SETTINGS, Account.role, Account.greet.__defaults__[0], account.options.__doc__]
    return {**seen, "shared": repr(shared), "own": repr(vars(account))}


print(json.dumps({name: observe(*call) for name, call in given["calls"].items()}))
