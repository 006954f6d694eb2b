"""Loads each schema, validates its documents, and prints what happened."""

import builtins
import json
import sys

import yamale
from yamale.validators import DefaultValidators, String, Validator

builtins.PLANTED = String.planted = planted = []


class Even(Validator):
    tag = "even"

    def _is_valid(self, value):
        return value % 2 == 0


def is_valid(schema, value):
    try:
        yamale.validate(schema, yamale.make_data(content=json.dumps({"field": value})))
    except yamale.YamaleError:
        return False
    return True


def observe(content, values, custom):
    planted.clear()
    validators = {**DefaultValidators, "even": Even, "Even": Even} if custom else None
    try:
        schema = yamale.make_schema(content=content, validators=validators)
        seen = {"valid": [is_valid(schema, value) for value in values]}
    except SyntaxError:
        seen = {"error": "SyntaxError"}
    except Exception as error:
        seen = {"error": repr(error)}
    return {**seen, "marker": bool(planted) or DefaultValidators.pop("planted", None) is not None}


print(json.dumps({name: observe(*given) for name, given in json.load(sys.stdin).items()}))
