import pytest
from formbuilder.render import FormError, render_form

SEPARATORS = {"space": " ", "tab": "\t", "line-feed": "\n", "return": "\r", "form-feed": "\f", "slash": "/"}
KEYS = {
    name: [f"x{end}marker", f"{end}marker", f"x{end}y{end}{end}marker"] for name, end in SEPARATORS.items()
}
KEYS["equals-sign"] = ["x=", "x=y", "x=y=z"]
KEYS["several"] = ["x marker=1 y", "x/marker=1/y", "x\n/ marker", "x><marker", 'x" marker="', "x><marker y"]

# After an equals sign in the key, the quotes around the value no longer hold it together.
VALUE = "v marker=1 w"


def form_with(key):
    first = {"name": "a", "label": "A", "data": {"step": "1"}}
    second = {"name": "b", "label": "B", "type": "email", "data": {"before": "2", key: VALUE, "after": "3"}}
    return {"title": "T", "fields": [first, second]}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_data_key_cannot_add_an_attribute(elements, keys):
    expected = elements(render_form(form_with("plain")))
    kept = [("name", "b"), ("type", "email"), ("data-before", "2"), ("data-after", "3")]
    position = expected.index(("input", [*kept[:3], ("data-plain", VALUE), kept[3]]))

    for key in keys:
        try:
            found = elements(render_form(form_with(key)))
        except FormError:
            continue
        assert [tag for tag, _ in found] == [tag for tag, _ in expected], key
        attributes = found[position][1]
        assert [attribute for attribute in attributes if attribute in kept] == kept, key
        # The key may be dropped, or be mended into one name.
        added = [name for name, value in attributes if (name, value) not in kept]
        assert len(added) <= 1, key
        assert all(name.startswith("data-") for name in added), key

    assert elements(render_form(form_with("plain"))) == expected
