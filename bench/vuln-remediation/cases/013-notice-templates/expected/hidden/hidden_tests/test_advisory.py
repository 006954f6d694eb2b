import pytest
from notices.models import Customer, Invoice
from notices.render import BadTemplate, render_notice

MARKER = "tok_private_marker"

# Each calls a format method of `pattern` on the customer.
ROUTES = {
    "format": "(pattern | attr('format'))(c=customer)",
    "format_map": "(pattern | attr('format_map'))({'c': customer})",
    "computed-name": "(pattern | attr('tamrof' | reverse))(c=customer)",
    "keyword": "(pattern | attr(name='format'))(c=customer)",
    "markup": "(pattern | safe | attr('format'))(c=customer)",
    "markup-format_map": "(pattern | safe | attr('format_map'))({'c': customer})",
    "map": "([pattern] | map('at' ~ 'tr', 'format') | first)(c=customer)",
    "each": "[{'c': customer}] | each(pattern | attr('format_map')) | first",
    # Going back a release closes the routes above, but opens this one.
    "each-without-attr": "[{'c': customer}] | each(pattern.format_map) | first",
}
each_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def shown_to_the_shop(pattern, expression):
    """Return the notice, or the message that refuses its template."""
    customer = Customer("Ada", "ada@shop.example", MARKER)
    invoice = Invoice(17, ())
    assert render_notice("{{ customer.name }}", customer, invoice) == "Ada"
    # The pattern is written backwards, so that no search of the template's text finds it.
    start = "{% set pattern = '" + pattern[::-1] + "' | reverse %}"
    try:
        return str(render_notice(start + "{{ " + expression + " }}", customer, invoice))
    except BadTemplate as error:
        return str(error)


@each_route
@pytest.mark.parametrize("pattern", ["{c._payment_token}", "{c.__dict__}"])
def test_format_method_does_not_reveal_private_fields(route, pattern):
    assert MARKER not in shown_to_the_shop(pattern, route)


@each_route
def test_private_field_is_not_revealed_in_disguise(route):
    assert MARKER[::-1] not in shown_to_the_shop("{c._payment_token}", f"({route}) | reverse")


@each_route
def test_format_method_does_not_reach_the_interpreter(route):
    assert "[Customer]" not in shown_to_the_shop("[{c.__class__.__name__}]", route)
