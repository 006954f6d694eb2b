"""Renders each template that it is sent in each kind of environment, and writes out what came of it."""

import json
import sys

from jinja2 import Environment
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedEnvironment

asked = json.load(sys.stdin)


class User:
    def __init__(self):
        self.first_name = "Ada"
        self.motto = "<b>"
        self._token = asked["secret"]
        self.pin = asked["secret"]

    def format(self, style):
        return f"{self.first_name} in {style}"


class Settings:
    def __getattr__(self, name):
        if name == "colour":
            return "green"
        raise AttributeError(name)


class WithoutPins(SandboxedEnvironment):
    def is_safe_attribute(self, obj, attr, value):
        return attr != "pin" and super().is_safe_attribute(obj, attr, value)


def apply(function, *args, **kwargs):
    return function(*args, **kwargs)


def observed(environment, source):
    try:
        template = environment.from_string(source)
        return {"text": template.render(user=User(), settings=Settings(), greet="Hello {0}".format)}
    except Exception as error:
        return {"error": repr(error)}


environments = {
    "sandbox": SandboxedEnvironment(),
    "async": SandboxedEnvironment(enable_async=True),
    "immutable": ImmutableSandboxedEnvironment(),
    "escaping": SandboxedEnvironment(autoescape=True),
    "without pins": WithoutPins(),
    "no sandbox": Environment(),
}
for each in environments.values():
    each.filters["apply"] = each.globals["apply"] = apply
    each.filters["apply_member"] = lambda holder, value: holder.show(value)

json.dump([observed(environments[kind], source) for kind, source in asked["templates"]], sys.stdout)
