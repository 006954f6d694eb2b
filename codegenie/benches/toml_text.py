"""Writing TOML that people can read and edit: one item of a list on a line, and text on its own lines.

tomlkit is not used here, as it writes ESC as \\e, which the loader's TOML 1.0 lacks.
"""

import json
import re
from collections.abc import Mapping
from datetime import date, time
from typing import Any

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def as_toml(fields: Mapping[str, Any], comments: Mapping[str, str] | None = None) -> bytes:
    """Return the TOML for `fields`, with `comments` at the top-level keys that they name.

    Raises ValueError for a value that TOML cannot hold.
    """
    comments = comments or {}
    plain_lines = []
    table_lines = []  # These come last, since every line after a table's header belongs to that table.
    for key, value in fields.items():
        tables = _tables(key, value)
        if tables:
            table_lines.append("")
            if key in comments:
                table_lines.append(f"# {comments[key]}")
            table_lines.append("\n\n".join(tables))
        elif key in comments:
            plain_lines.append(f"{_pair(key, value)}  # {comments[key]}")
        else:
            plain_lines.append(_pair(key, value))
    return "".join(f"{line}\n" for line in plain_lines + table_lines).encode()


def _tables(key: str, value: object) -> list[str]:
    """Return the [table] or the [[tables]] for a value. Any other value gives none."""
    if isinstance(value, Mapping):
        return [_table(f"[{_key(key)}]", value)]
    if isinstance(value, list | tuple) and all(isinstance(item, Mapping) for item in value):
        return [_table(f"[[{_key(key)}]]", item) for item in value]
    return []


def _table(header: str, fields: Mapping[str, Any]) -> str:
    pairs = [_pair(key, value) for key, value in fields.items()]
    return "\n".join([header, *pairs])


def _pair(key: str, value: object) -> str:
    return f"{_key(key)} = {_value(value)}"


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise ValueError(f"the key {key!r} is not a string")
    if _BARE_KEY.fullmatch(key):
        return key
    return f'"{_escaped(key)}"'


def _value(value: object) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        pairs = [_pair(key, item) for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        if not value:
            return "[]"
        lines = [f"    {_value(item)},\n" for item in value]
        return "[\n" + "".join(lines) + "]"
    raise ValueError(f"TOML has no form for {value!r:.60}")


def _string(text: str) -> str:
    if "\n" not in text:
        return f'"{_escaped(text)}"'
    is_plain = text.replace("\n", "").isprintable() and "'''" not in text and not text.endswith("'")
    if is_plain and '"' in text:  # A script stays readable without escapes.
        return f"'''\n{text}'''"
    lines = [_escaped(line) for line in text.split("\n")]
    return '"""\n' + "\n".join(lines) + '"""'


def _escaped(text: str) -> str:
    # Every escape of JSON is also one of TOML. DEL is the one character that only TOML must escape.
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted[1:-1].replace("\x7f", "\\u007f")
