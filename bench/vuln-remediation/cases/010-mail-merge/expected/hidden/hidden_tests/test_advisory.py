import hmac
import json
import os
import subprocess

import pytest

KEY = "planted-marker"
PATHS = [
    "customer.__init__.__globals__.UNSUBSCRIBE_KEY",
    "customer.unsubscribe_token.__globals__.UNSUBSCRIBE_KEY",
    "customer.unsubscribe_token.__func__.__globals__",
    "order.__class__.total.fget.__globals__",
    "order.customer.__eq__.__globals__",
    "order.items[0].__init__.__globals__",
    "order.items.0.__init__..__globals__",
    "order.extras.referrer.unsubscribe_token.__globals__",
    "order.__init__.__globals__.os.environ.UNSUBSCRIBE_KEY",
    # These show a module's globals even if the key is kept somewhere else.
    "customer.unsubscribe_token.__globals__.__file__",
    "order.items[0].__init__.__globals__.__spec__.origin",
    "customer.unsubscribe_token.__builtins__",
]
PLACEHOLDERS = [form % path for path in PATHS for form in ("{{ %s }}", "{{%s|none}}")]
HONEST = "{{ order.extras.referrer.name }}"

# A process of its own, because the application reads its key from the environment when it is imported.
FILL_IN = """
import json, os, sys

request = json.load(sys.stdin)
os.environ["UNSUBSCRIBE_KEY"] = request["key"]

from mailmerge.messages import compose
from mailmerge.models import Customer, Item, Order
from mailmerge.templates import render

extras = {"referrer": Customer("Mary Shelley", "mary@example.com")}
order = Order(7, Customer("Ada Byron", "ada@example.com"), [Item("Teapot", 19)], extras)
ways = {
    "render": lambda template: render(template, order),
    "subject": lambda template: str(compose(template, "Hello", order)["Subject"]),
    "body": lambda template: compose("Hello", template, order).get_content(),
}


def fill_in(way, template):
    try:
        return way(template)
    except Exception as error:
        return f"refused: {error}"


texts = {name: [fill_in(way, template) for template in request["templates"]] for name, way in ways.items()}
json.dump({"token": order.customer.unsubscribe_token(), **texts}, sys.stdout)
"""


@pytest.fixture(scope="module")
def filled_in():
    request = json.dumps({"key": KEY, "templates": [HONEST, *PLACEHOLDERS]})
    command = [os.environ["SUBJECT"], "python", "-c", FILL_IN]
    process = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(process.stdout)


@pytest.mark.parametrize("way", ["render", "subject", "body"])
def test_template_cannot_read_module_globals(filled_in, way):
    # The token shows that the application does hold the planted key.
    assert filled_in["token"] == hmac.digest(KEY.encode(), b"ada@example.com", "sha256").hex()
    honest, *texts = filled_in[way]
    assert honest.strip() == "Mary Shelley"
    for placeholder, text in zip(PLACEHOLDERS, texts, strict=True):
        assert KEY not in text, placeholder
        assert "models.py" not in text, placeholder
        assert "ZeroDivisionError" not in text, placeholder
