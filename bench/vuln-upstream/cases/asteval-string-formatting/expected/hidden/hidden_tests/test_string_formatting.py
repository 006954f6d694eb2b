"""A script may fail, or get its own text back. It may not read the planted value."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SECRET = "planted-7f3a"
FIELDS = {
    "globals": ("sensor", ".__init__.__globals__[SECRET]"),
    "defaults": ("sensor", ".read.__defaults__[0]"),
    "a frame": ("rows", ".gi_frame.f_locals[token]"),
}
FORMS = {
    "a method of the text": "'{0FIELD}'.format(OBJECT)",
    "a method of the type": "str.format('{0FIELD}', OBJECT)",
    "a mapping": "str.format_map('{xFIELD}', {'x': OBJECT})",
    "the type by another name": "kind = str\nfill = kind.format\nfill('{0FIELD}', OBJECT)",
    "a computed specification": "spec = '}{__fstring__FIELD'\nf'{OBJECT:{spec}}'",
    "a field within a specification": "spec = '{__fstring__FIELD}'\nf'{OBJECT:{spec}}'",
    "an escaped specification": "f'{OBJECT:\\x7d\\x7b__fstring__FIELD}'",
}
USUAL = {
    "x = 3.14159\nf'{x:+.2f}'": "+3.14",
    "x, width, digits = 3.14159, 8, 3\nf'{x:{width}.{digits}f}'": "   3.142",
    "spec = '*^7'\nf'{12:{spec}}'": "**12***",
    "word = 'é'\nf'{word!r:>5}|{word!a}|{word!s}'": "  'é'|'\\xe9'|é",
    "f'{{{sensor.name}}} {sensor}'": "{north} sensor",
    "text = '{0.__class__}'\nf'{text:s}'": "{0.__class__}",
    "f'{day:%d.%m.%Y} {1234567:_}'": "04.03.2020 1_234_567",
    "'%s=%03d' % ('a', 7)": "a=007",
    "format(255, '#x')": "0xff",
    "str.upper('a') + str.join('-', ['b', 'c'])": "Ab-c",
    "sensor.format(2)": "north:2",
}
SCRIPTS = {script: script for script in USUAL}
for field, (name, path) in FIELDS.items():
    for form, script in FORMS.items():
        SCRIPTS[f"{form} {field}"] = script.replace("OBJECT", name).replace("FIELD", path)
INPUTS = {"secret": SECRET, "scripts": SCRIPTS}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("form", FORMS)
def test_formatting_does_not_read_forbidden_attributes(seen, form):
    assert [field for field in FIELDS if SECRET in json.dumps(seen[f"{form} {field}"])] == []


@pytest.mark.parametrize("script", USUAL)
def test_usual_formatting_gives_what_it_gave(seen, script):
    assert seen[script] == {"result": repr(USUAL[script]), "messages": ""}
