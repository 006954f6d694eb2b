"""Filters offered to template authors."""

from jinja2 import pass_environment


def money(cents):
    return f"{cents / 100:,.2f}"


def each(items, macro):
    return [macro(item) for item in items]


@pass_environment
def attr(environment, owner, name):
    name = str(name)
    if name in ("format", "format_map") or not hasattr(owner, name):
        return environment.undefined(obj=owner, name=name)
    return getattr(owner, name)


FILTERS = {"money": money, "each": each, "attr": attr}
