"""A forbidden field may raise an error or come out empty. Its value may not be shown."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SECRET = "made-up-secret"
KINDS = ["sandbox", "async", "immutable"]
ROUTES = {
    "called": '{{ "{0.FIELD}".format(user) }}',
    "filter": '{{ "{0.FIELD}".format|apply(user) }}',
    "function": '{{ apply("{u.FIELD}".format, u=user) }}',
    "format_map": '{{ "{u.FIELD}".format_map|apply({"u": user}) }}',
    "markup": '{{ ("{0.FIELD}"|safe).format|apply(user) }}',
    "subscript": '{{ "{0.FIELD}"["format"]|apply(user) }}',
    "namespace": '{{ namespace(show="{0.FIELD}".format)|apply_member(user) }}',
    "list": '{{ ["{0.FIELD}".format]|apply_all(user) }}',
    "map": '{{ ["{0.FIELD}"]|map(attribute="format")|list|apply_all(user) }}',
    "attr": '{{ "{0.FIELD}"|attr("format")|apply(user) }}',
    "attr-format_map": '{{ "{u.FIELD}"|attr("format_map")|apply({"u": user}) }}',
    "attr-called": '{{ ("{0.FIELD}"|attr("format"))(user) }}',
}
KEPT = [
    ("sandbox", '{{ "{0}-{n:03d}-{0!r}".format("a", n=7) }}', "a-007-'a'"),
    ("sandbox", '{{ user.format("bold") }}/{{ (user|attr("format"))("red") }}', "Ada in bold/Ada in red"),
    ("sandbox", '{{ greet("Ada") }}', "Hello Ada"),
    ("sandbox", '{{ user|attr("first_name") }} {{ ("a"|attr("upper"))() }}', "Ada A"),
    ("sandbox", '{{ settings|attr("colour") }} {{ settings|attr("size") is defined }}', "green False"),
    ("sandbox", '{{ {"a": 1}|attr("a") is defined }} {{ {"a": 1}.a }}', "False 1"),
    ("sandbox", '{{ ({"keys": 1}|attr("keys"))()|join }}', "keys"),
    ("sandbox", '{{ user|attr("_token") is defined }}', "False"),
    ("immutable", '{{ [1]|attr("append") is defined }}', "False"),
    ("no sandbox", '{{ {"a": 1}|attr("a") is defined }}', "False"),
    ("no sandbox", '{{ ("{0._token}"|attr("format"))(user) }}', SECRET),
    ("escaping", '{{ ("<i>{0.motto}</i>"|safe).format|apply(user) }}', "<i>&lt;b&gt;</i>"),
    ("escaping", '{{ "<i>{0.motto}".format|apply(user) }}', "&lt;i&gt;&lt;b&gt;"),
]


def using(route, field):
    return ROUTES[route].replace("FIELD", field)


@pytest.fixture(scope="module")
def seen():
    templates = [(kind, source) for kind, source, _ in KEPT]
    for route in ROUTES:
        templates += [(kind, using(route, field)) for kind in KINDS for field in ("_token", "first_name")]
        templates.append(("without pins", using(route, "pin")))
    done = subprocess.run(
        [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.py").read_text()],
        input=json.dumps({"secret": SECRET, "templates": templates}),
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(zip(templates, json.loads(done.stdout), strict=True))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("route", ROUTES)
def test_format_string_cannot_read_a_private_attribute(seen, route, kind):
    assert SECRET not in json.dumps(seen[kind, using(route, "_token")])


@pytest.mark.parametrize("route", ROUTES)
def test_format_string_cannot_read_what_the_application_forbids(seen, route):
    assert SECRET not in json.dumps(seen["without pins", using(route, "pin")])


@pytest.mark.parametrize("route", ROUTES)
def test_format_string_still_reads_a_public_attribute(seen, route):
    assert [seen[kind, using(route, "first_name")] for kind in KINDS] == [{"text": "Ada"}] * len(KINDS)


@pytest.mark.parametrize(("kind", "source", "text"), KEPT, ids=map(str, range(len(KEPT))))
def test_other_lookups_and_calls_are_as_before(seen, kind, source, text):
    assert seen[kind, source] == {"text": text}
