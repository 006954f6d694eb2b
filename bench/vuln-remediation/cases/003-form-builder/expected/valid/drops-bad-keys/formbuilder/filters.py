"""Filters for the templates."""

import re

from jinja2 import pass_context
from markupsafe import Markup, escape

TRANSLATIONS = {"de": {"Send": "Senden"}, "fr": {"Send": "Envoyer"}}


def line_breaks(text):
    """Show plain text with its line breaks."""
    return Markup("<br>").join(escape(line) for line in text.splitlines())


@pass_context
def translate(context, text):
    """Translate one of our own phrases into the page's locale."""
    return TRANSLATIONS.get(context["locale"], {}).get(text, text)


def data_attributes(data):
    """Keep the customer's attributes in the `data-` namespace, where they are inert."""
    return {f"data-{key}": value for key, value in data.items() if re.fullmatch(r"[\w.:-]+", str(key))}
