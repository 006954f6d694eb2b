from datetime import date
from decimal import Decimal

import pytest
from mailmerge.messages import compose
from mailmerge.models import Customer, Item, Order
from mailmerge.templates import TemplateError, render

ITEMS = [Item("Teapot", Decimal("19.50")), Item("Cup", Decimal("4.25"))]
EXTRAS = {
    "gift": {"note": "Enjoy"},
    "_points": 0,
    "utm__source": "newsletter",
    "pick-up point": "Locker 4",
    "größe": "M",
    "parcels": [{"codes": ["A1", "B2"]}],
    "due": date(2031, 5, 17),
    "wrapped": False,
    "remark": "",
    "coupons": None,
    "engraving": "{{ customer.email }}",
}
ORDER = Order(7, Customer("Ada Byron", "ada@example.com"), ITEMS, EXTRAS)


def filled_in(template):
    return str(render(template, ORDER))


def assert_has_no_value(path):
    assert filled_in("{{ " + path + " | nothing }}") == "nothing"
    with pytest.raises(TemplateError):
        filled_in("{{ " + path + " }}")


def test_paths_reach_lists_and_properties():
    template = "{{ order.items[1].title }}, {{ order.items.0.price }}, {{ order.total }}"
    assert filled_in(template) == "Cup, 19.50, 23.75"
    template = "{{ customer.email }}, {{ order.customer.first_name }}, {{ order.extras.due.year }}"
    assert filled_in(template) == "ada@example.com, Ada, 2031"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("gift.note", "Enjoy"),
        ("_points", "0"),
        ("utm__source", "newsletter"),
        ("pick-up point", "Locker 4"),
        ("größe", "M"),
        ("parcels[0].codes[1]", "B2"),
    ],
)
def test_paths_reach_the_shops_own_keys(path, text):
    assert filled_in("{{ order.extras." + path + " }}") == text


def test_false_or_empty_value_needs_no_fallback():
    template = "{{ order.extras._points | x }},{{ order.extras.wrapped | x }},{{ order.extras.remark | x }}"
    assert filled_in(template) == "0,False,"


def test_fallback_stands_in_for_a_missing_value():
    for path in (
        "order.items[5].title",
        "order.extras.code",
        "order.extras.coupons",
        "customer.phone",
        "shop",
    ):
        assert_has_no_value(path)
    assert filled_in("a{{ order.extras.code |}}b") == "ab"


def test_fallback_stands_in_for_a_position_in_a_list_that_is_not_there():
    assert filled_in("{{ order.extras.parcels[0].codes[0] | nothing }}") == "A1"
    assert_has_no_value("order.extras.coupons[0]")
    assert_has_no_value("order.extras.coupons[0].code")


def test_method_is_not_a_value():
    for path in ("customer.unsubscribe_token", "customer.name.upper", "order.extras.items"):
        assert_has_no_value(path)


def test_text_and_values_are_left_as_they_are():
    assert filled_in("__Thanks__ {0} {{ order.extras.engraving }}") == "__Thanks__ {0} {{ customer.email }}"
    assert filled_in("{{ customer.phone | ____ }}") == "____"


def test_message_is_composed():
    message = compose("Order\n{{ order.number }}", "Hello {{ customer.name }}", ORDER)
    assert str(message["To"]) == "ada@example.com"
    assert str(message["Subject"]) == "Order 7"
    assert str(message.get_content()) == "Hello Ada Byron\n"
    token = str(ORDER.customer.unsubscribe_token())
    assert str(message["List-Unsubscribe"]) == f"<https://mail.example.com/stop/{token}>"
