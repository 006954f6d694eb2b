"""Replaces placeholders with an order's values."""

import re

import pydash

PLACEHOLDER = re.compile(r"\{\{([^{}|]*)(?:\|([^{}]*))?\}\}")
SAFE_PATH = re.compile(r"[A-Za-z0-9_.\[\]]+")


class TemplateError(Exception):
    """A placeholder has no value."""


def render(template, order):
    """Return the template with its placeholders filled in."""
    context = {"order": order, "customer": order.customer}

    def fill(match):
        path, fallback = match[1].strip(), match[2]
        value = _look_up(context, path)
        if value is not None:
            return str(value)
        if fallback is None:
            raise TemplateError(f"no value for {path!r}")
        return fallback.strip()

    return PLACEHOLDER.sub(fill, template)


def _look_up(context, path):
    if not SAFE_PATH.fullmatch(path):
        return None
    try:
        value = pydash.get(context, path)
    except LookupError:
        return None
    return None if callable(value) else value
