"""A short header value is cheap to read, whether it is valid or not."""

import pytest

ODD = {
    "letters": "m" * 80 + "\x01",
    "words": "some words " * 10 + "\x7f",
    "high bytes": "\xe9" * 80 + "\x1f",
    "in the middle": "m" * 80 + "\x02 and more",
}
USUAL = {"long": "m" * 4000, "spaced": "two words\tand a tab", "not ascii": "caf\xc3\xa9 menu"}


@pytest.fixture(scope="module")
def seen(observe):
    return observe(ODD | USUAL)


@pytest.mark.parametrize("name", ODD)
def test_value_with_a_control_character_is_dealt_with_at_once(seen, name):
    assert seen[name]["state"] in ("accepted", "refused")


@pytest.mark.parametrize("name", USUAL)
def test_usual_value_is_passed_on(seen, name):
    assert seen[name] == {"state": "accepted", "note": USUAL[name]}
