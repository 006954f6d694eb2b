import pytest
from formbuilder.render import FormError, render_form


def form(locale="en", **field):
    definition = {"title": "A & B", "fields": [{"name": "n", "label": "L", **field}]}
    return str(render_form(definition, locale=locale))


@pytest.fixture
def attributes(elements):
    """Render one field, and return the attributes of its input."""

    def read(**field):
        [found] = [found for tag, found in elements(form(**field)) if tag == "input"]
        return dict(found)

    return read


def test_data_attributes_are_kept_and_their_values_escaped(attributes):
    text = """a "b" 'c' <d> &amp; /?e=f"""
    found = attributes(data={"step": 2, "campaign-id": text})
    assert found == {"name": "n", "type": "text", "data-step": "2", "data-campaign-id": text}


@pytest.mark.parametrize(
    "key", ["utm_source", "ga4", "2nd", "shop.id", "userId", "größe", "名前", "a" * 80, 7]
)
def test_harmless_data_key_is_kept(attributes, key):
    assert attributes(data={key: "v"}) == {"name": "n", "type": "text", f"data-{key}".lower(): "v"}


@pytest.mark.parametrize("key", ["onclick", "online", "style", "type", "data-step"])
def test_data_key_stays_in_the_data_namespace(attributes, key):
    assert attributes(data={key: "v"}) == {"name": "n", "type": "text", f"data-{key}": "v"}


def test_only_a_data_value_of_none_is_left_out(attributes):
    found = attributes(data={"a": None, "b": 0, "c": "", "d": False})
    assert found == {"name": "n", "type": "text", "data-b": "0", "data-c": "", "data-d": "False"}


def test_name_and_type_stay_within_their_attributes(attributes):
    text = 'a" marker="<b>'
    assert attributes(name=text, type=text) == {"name": text, "type": text}


def test_every_field_is_rendered_with_its_own_data(elements):
    fields = [{"name": "a", "label": "A", "data": {"step": 1}}, {"name": "b", "label": "B"}]
    assert elements(render_form({"title": "T", "fields": fields})) == [
        ("form", [("method", "post")]),
        ("h2", []),
        ("label", []),
        ("input", [("name", "a"), ("type", "text"), ("data-step", "1")]),
        ("label", []),
        ("input", [("name", "b"), ("type", "text")]),
        ("button", []),
    ]


def test_definition_is_left_as_it_was():
    data = {"step": 1, "empty": None}
    assert form(data=data) == form(data=data)
    assert data == {"step": 1, "empty": None}


@pytest.mark.parametrize(
    "definition",
    [{"fields": []}, {"title": "T"}, {"title": "T", "fields": [{"label": "L"}]}],
    ids=["no-title", "no-fields", "no-name"],
)
def test_incomplete_definition_is_refused(definition):
    assert "<h2>T</h2>" in str(render_form({"title": "T", "fields": []}))
    with pytest.raises(FormError):
        render_form(definition)


def test_help_keeps_line_breaks_and_stays_text():
    assert "<small>one<br>&lt;b&gt;two</small>" in form(help="one\n<b>two")
    assert "<small>a &amp; b<br><br>&lt;br&gt;</small>" in form(help="a & b\r\n\r\n<br>\n")


def test_titles_and_labels_stay_text():
    html = form(label="<i>")
    assert "<h2>A &amp; B</h2>" in html
    assert "<label>&lt;i&gt;" in html


def test_button_follows_the_locale():
    for locale, text in {"de": "Senden", "fr": "Envoyer", "xx": "Send"}.items():
        assert f"<button>{text}</button>" in form(locale)
    assert "<button>Send</button>" in str(render_form({"title": "T", "fields": []}))
