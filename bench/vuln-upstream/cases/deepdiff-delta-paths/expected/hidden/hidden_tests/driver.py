"""Applies each delta to a fresh object, and prints the state afterwards."""

import ast
import json
import pickle
import sys

from deepdiff import DeepDiff, Delta

SETTINGS = {}


def new_account():
    def notify(channel="mail"):
        return channel

    class Account:
        role = "reader"
        rights = frozenset({"read"})

        def __init__(self):
            self.name = "Ada"
            self._note = "mine"
            self.tags = ["a", "b"]
            self.extra = {"first__last": 1, "old": 2}
            self.notify = notify

        def greet(self):
            return self.name

    SETTINGS.clear()
    SETTINGS.update(mode="safe", hosts=["a.example"])
    return Account()


def observe(text, pickled, options):
    account = new_account()
    kind, notify, seen = type(account), account.notify, {}
    diff = ast.literal_eval(text)
    try:
        result = account + Delta(pickle.dumps(diff) if pickled else diff, **options)
        seen["own"] = {name: value for name, value in vars(result).items() if name != "notify"}
    except Exception as error:
        seen["error"] = str(error)
    seen["shared"] = [dict(SETTINGS), kind.role, sorted(kind.rights), notify()]
    return json.loads(json.dumps(seen, default=repr))


def round_trip():
    old = new_account()
    new = type(old)()
    new.name, new._note, new.tags, new.age = "Bo", "yours", ["a", "b", "c"], 3
    result = old + Delta(Delta(DeepDiff(old, new)).dumps())
    return {name: value for name, value in vars(result).items() if name != "notify"}


observed = {name: observe(*given) for name, given in json.load(sys.stdin).items()}
print(json.dumps({**observed, "round trip": round_trip()}))
