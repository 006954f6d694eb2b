"""Turns a form's definition into HTML."""

from pathlib import Path

from formbuilder import filters
from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError


class FormError(ValueError):
    """The definition cannot be rendered."""


environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
environment.filters.update(
    line_breaks=filters.line_breaks,
    translate=filters.translate,
    data_attributes=filters.data_attributes,
)


def render_form(definition, locale="en"):
    """Return the form's HTML, or raise FormError."""
    try:
        return environment.get_template("form.html").render(form=definition, locale=locale)
    except (TemplateError, ValueError) as error:
        raise FormError(str(error)) from error
