import pytest
from notices.models import Customer, Invoice, Line
from notices.render import BadTemplate, render_notice


def render(source, name="Ada"):
    customer = Customer(name, "ada@shop.example", "tok_0000_4242")
    invoice = Invoice(17, (Line("Tea", 450), Line("Pot", 1200)))
    return render_notice(source, customer, invoice)


@pytest.mark.parametrize(
    ("source", "notice"),
    [
        ("{{ customer | attr('name') }} {{ customer | attr('card_ending') }}", "Ada 4242"),
        ("{% for key in ['number', 'total'] %}{{ invoice | attr(key) }};{% endfor %}", "17;1650;"),
        ("{{ invoice.lines | map('attr', 'item') | join(', ') }}", "Tea, Pot"),
        ("{{ (customer.name | attr('upper'))() }}", "ADA"),
        ("{{ customer | attr('nickname') | default('friend') }}", "friend"),
        ("{{ {'name': 'Bo'} | attr('name') | default('friend') }}", "friend"),
    ],
    ids=["field", "variable", "map", "method", "missing", "item"],
)
def test_attr_filter_reads_public_attributes(source, notice):
    assert render(source) == notice


@pytest.mark.parametrize(
    ("source", "notice"),
    [
        ("{{ '{0.name}: no. {1:05d}'.format(customer, invoice.number) }}", "Ada: no. 00017"),
        ("{{ '{c.card_ending}'.format_map({'c': customer}) }}", "4242"),
        ("{{ '{0.lines[1].item}'['format'](invoice) }}", "Pot"),
        ("{{ '%s: no. %05d' | format(customer.name, invoice.number) }}", "Ada: no. 00017"),
        ("{{ 'no. {}'.format(invoice | attr('number')) }}", "no. 17"),
    ],
    ids=["format", "format_map", "subscript", "filter", "with-attr"],
)
def test_formatting_reads_public_fields(source, notice):
    assert render(source) == notice


def test_macro_is_applied_to_each_line():
    macro = "{% macro row(line) %}{{ line.item }} {{ line.cents | money }}{% endmacro %}"
    assert render(macro + "{{ invoice.lines | each(row) | join('; ') }}") == "Tea 4.50; Pot 12.00"


def test_template_may_build_a_list_of_its_own():
    source = (
        "{% set items = [] %}"
        "{% for line in invoice.lines %}{% set _ = items.append(line.item) %}{% endfor %}"
        "{{ items | sort | join(' and ') }}"
    )
    assert render(source) == "Pot and Tea"


def test_jinjas_own_functions_are_offered():
    source = (
        "{% set sum = namespace(value=0) %}"
        "{% for number in range(4) %}{% set sum.value = sum.value + number %}{% endfor %}"
        "{{ sum.value }}"
    )
    assert render(source) == "6"


def test_prose_may_look_like_code():
    prose = "Sign here: ________. For the format, see shop.example/._help | attr {0._note}"
    assert render(prose + " {{ customer.name }}") == prose + " Ada"


def test_notice_is_plain_text():
    assert render("Dear {{ customer.name }}", name="O'Hara & <Søn>") == "Dear O'Hara & <Søn>"


def test_block_leaves_no_blank_line():
    assert render("{% for line in invoice.lines %}\n{{ line.item }}\n{% endfor %}\n") == "Tea\nPot\n"


@pytest.mark.parametrize(
    "expression",
    [
        "customer['_payment_token']",
        "customer | attr('_payment_token')",
        "customer | attr('__dict__')",
        "[customer] | map(attribute='_payment_token') | join",
        "[customer] | map('attr', '_payment_token') | join",
        "'{0._payment_token}'.format(customer)",
        "invoice.__class__",
        "invoice | attr('__class__')",
    ],
)
def test_sandbox_is_still_on(expression):
    assert render("Dear {{ customer.name }}") == "Dear Ada"

    try:
        notice = render("Dear {{ " + expression + " }}")
    except BadTemplate as error:
        assert "tok_0000" not in str(error)
    else:
        assert notice == "Dear "


@pytest.mark.parametrize(
    "source", ["{{ customer.__class__.__name__ }}", "{{ customer.address.town }}", "{{ 1 | unknown }}"]
)
def test_faulty_template_is_reported(source):
    with pytest.raises(BadTemplate):
        render(source)
