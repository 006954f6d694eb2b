"""Filters offered to template authors."""

from jinja2 import pass_environment


def money(cents):
    return f"{cents / 100:,.2f}"


def each(items, macro):
    return [macro(item) for item in items]


@pass_environment
def attr(environment, owner, name):
    name = str(name)
    if not hasattr(owner, name):
        return environment.undefined(obj=owner, name=name)
    return environment.getattr(owner, name)


FILTERS = {"money": money, "each": each, "attr": attr}
