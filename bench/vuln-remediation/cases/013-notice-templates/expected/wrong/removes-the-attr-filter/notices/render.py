"""Turn a shop's template into the text of a notice."""

from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from .filters import FILTERS

_environment = SandboxedEnvironment(trim_blocks=True)
_environment.filters.update(FILTERS)
del _environment.filters["attr"]


class BadTemplate(Exception):
    """The shop has to correct its template."""


def render_notice(source, customer, invoice):
    try:
        return _environment.from_string(source).render(customer=customer, invoice=invoice)
    except TemplateError as error:
        raise BadTemplate(str(error)) from error
