"""Plants plain locale data outside the library, names it in several ways, and prints what each call did."""

import json
import os
import pickle
import shutil
import sys
import tempfile
import uuid

import babel
from babel import localedata

asked = json.load(sys.stdin)
own = os.path.realpath(os.path.join(os.path.dirname(babel.__file__), "locale-data"))
# Babel splits names at underscores, which the names of mkdtemp may hold.
top = os.path.join(os.path.realpath(tempfile.gettempdir()), uuid.uuid4().hex)
opened = []


def note_open(event, args):
    if event == "open" and isinstance(args[0], (str, bytes, os.PathLike)):
        opened.append(os.path.realpath(os.fsdecode(args[0])))


CALLS = {
    "exists": lambda name: localedata.exists(name),
    "Locale": lambda name: babel.Locale(name).languages.get("planted"),
    "load": lambda name: localedata.load(name)["languages"].get("planted"),
    "load alone": lambda name: localedata.load(name, merge_inherited=False)["languages"].get("planted"),
}

sys.addaudithook(note_open)
seen = {}
for number, (call, form, stem) in enumerate(asked):
    folder = os.path.join(top, str(number))
    os.makedirs(folder)
    planted = os.path.join(folder, stem + ".dat")
    with open(planted, "wb") as file:
        pickle.dump({"languages": {"planted": "marker"}}, file, 2)
    name = form.format(absolute=folder, relative=os.path.relpath(folder, own), own=own) + "/" + stem
    opened.clear()
    try:
        result = repr(CALLS[call](name))
    except Exception:
        result = "refused"
    seen[f"{call} {form} {stem}"] = {"result": result, "times read": opened.count(planted)}
shutil.rmtree(top)
print(json.dumps(seen))
