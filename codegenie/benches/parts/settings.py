"""The settings of test runners, in the files that they share with a project's other settings."""

import copy
import json
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from codegenie.benches.toml_text import as_toml

Keys = tuple[str, ...]  # the way to a value in nested tables
Table = dict[str, Any]

_HEADER = re.compile(r"\[+([^][]*)\]")
# The TOML parser's time for a key grows with the square of its depth, and its table's depth counts too.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){20}""")


@dataclass(frozen=True)
class Ini:
    """An INI file. The tests own these sections, and those that add `:word` to such a name."""

    sections: tuple[str, ...]

    def with_settings(self, text: str, source: str) -> str:
        """Return `text` with the tests' sections of `source` in place of its own."""
        return _swap_sections(text, source, self._owns)

    def _owns(self, section: str) -> bool:
        return section in self.sections or section.partition(":")[0] in self.sections


@dataclass(frozen=True)
class _Nested:
    """A file of nested tables. The tests own the `replaced` values, and add to the `extended` tables."""

    replaced: tuple[Keys, ...]
    extended: tuple[Keys, ...] = ()

    def _merge(self, own: Table, source: Table) -> Table:
        merged = copy.deepcopy(own)
        for keys in self.replaced:
            _put(merged, keys, _get(source, keys))
        for keys in self.extended:
            additions = _get(source, keys) or {}
            for name, value in _as_table(additions).items():
                _put(merged, (*keys, name), value)
        return merged


class Json(_Nested):
    """A JSON file."""

    def with_settings(self, text: str, source: str) -> str:
        """Return `text` with the tests' values of `source` in place of its own."""
        own = _as_table(json.loads(text or "{}"))
        merged = self._merge(own, _as_table(json.loads(source or "{}")))
        if text and merged == own:
            return text
        # It is not indented, since that would multiply the size of a deeply nested file.
        return json.dumps(merged) + "\n"


class Toml(_Nested):
    """A TOML file."""

    def with_settings(self, text: str, source: str) -> str:
        """Return `text` with the tests' values of `source` in place of its own."""
        merged = self._merge(parse_toml(text), parse_toml(source))
        # Tests may read the file as text, so its layout is kept wherever that gives the right values.
        for candidate in (text, _swap_sections(text, source, self._owns)):
            with suppress(ValueError):
                if _without_empty_tables(parse_toml(candidate)) == _without_empty_tables(merged):
                    return candidate
        return as_toml(merged).decode()

    def _owns(self, section: str) -> bool:
        keys = tuple(section.split("."))
        return any(keys[: len(owned)] == owned for owned in self.replaced + self.extended)


FORMATS: dict[str, Ini | Json | Toml] = {
    "pyproject.toml": Toml(replaced=(("tool", "pytest"), ("tool", "coverage"))),
    "setup.cfg": Ini(("tool:pytest", "coverage")),
    "tox.ini": Ini(("pytest", "coverage")),
    "package.json": Json(replaced=(("jest",), ("mocha",), ("ava",), ("scripts", "test"))),
    "Cargo.toml": Toml(replaced=(("test",), ("profile", "test")), extended=(("dev-dependencies",),)),
}
OF_PYTEST = ("pyproject.toml", "tox.ini", "setup.cfg")  # in the order in which pytest looks at them


def _swap_sections(text: str, source: str, is_owned: Callable[[str], bool]) -> str:
    """Remove the owned `[sections]` from `text`, and add those of `source` at its end."""
    kept = "".join(line for section, line in _lines_by_section(text) if not is_owned(section))
    added = "".join(line for section, line in _lines_by_section(source) if is_owned(section))
    if kept and not kept.endswith("\n"):
        kept += "\n"
    return kept + added


def _lines_by_section(text: str) -> list[tuple[str, str]]:
    lines = []
    section = ""
    for line in text.splitlines(keepends=True):
        header = _HEADER.match(line)
        if header:
            section = header[1].strip()[:200]
        lines.append((section, line))
    return lines


def parse_toml(text: str) -> Table:
    """Parse TOML that anyone may have written. Raise ValueError if it is malformed or would take long."""
    if _DEEP_KEY.search(text):
        raise ValueError("a key has more than 20 parts")
    return tomllib.loads(text)


def _without_empty_tables(table: Table) -> Table:
    kept = {}
    for key, value in table.items():
        if isinstance(value, dict):
            value = _without_empty_tables(value)
        if value != {}:
            kept[key] = value
    return kept


def _as_table(value: object) -> Table:
    if not isinstance(value, dict):
        raise ValueError("a plain value stands where a table belongs")
    return value


def _get(table: Table, keys: Sequence[str]) -> object:
    """Return a nested value, or None if there is none."""
    for key in keys[:-1]:
        table = _as_table(table.get(key, {}))
    return table.get(keys[-1])


def _put(table: Table, keys: Sequence[str], value: object) -> None:
    """Set a nested value. None removes it."""
    if value is None and _get(table, keys) is None:
        return
    for key in keys[:-1]:
        table = _as_table(table.setdefault(key, {}))
    if value is None:
        del table[keys[-1]]
    else:
        table[keys[-1]] = value
