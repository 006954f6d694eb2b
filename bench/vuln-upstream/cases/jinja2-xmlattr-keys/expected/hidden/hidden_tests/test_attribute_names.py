"""A name may be refused, dropped or made harmless. It may not become the attribute `marker`."""

from html.parser import HTMLParser

import pytest
from jinja2 import Environment


class Attributes(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found += attrs


def rendered(attributes, autoescape=True):
    template = Environment(autoescape=autoescape).from_string("<input{{ attrs|xmlattr }}>")
    return "".join([template.render(attrs=attributes)])


@pytest.mark.parametrize("autoescape", [True, False])
@pytest.mark.parametrize(
    "name", ["data-a marker", "data-a\tmarker", "data-a\nmarker", "data-a\fmarker", "data-a/marker"]
)
def test_name_cannot_add_an_attribute(name, autoescape):
    try:
        page = rendered({name: "1"}, autoescape)
    except Exception:
        return
    assert "marker" not in dict(Attributes(page).found)


def test_name_cannot_choose_the_value_of_another_attribute():
    try:
        page = rendered({"data-a=marker": "1"})
    except Exception:
        return
    assert "data-a" not in dict(Attributes(page).found)


@pytest.mark.parametrize("name", ["class", "data-user-id", "xml:lang", "@click.prevent", "aria_label"])
def test_usual_names_are_kept(name):
    assert rendered({name: 'a "b" <c>'}) == f'<input {name}="a &#34;b&#34; &lt;c&gt;">'


def test_items_keep_their_order_and_none_is_left_out():
    assert rendered({"b": 1, "gone": None, "a": ""}) == '<input b="1" a="">'
