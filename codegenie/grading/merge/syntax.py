"""Reading files of settings. Each parser gets only text that it can finish in a short time."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

import yaml
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from codegenie.grading.merge import paths

MAX_PARSED_BYTES = 128 * 1024
_MAX_LINE_LENGTH = 2_000
_MAX_DOTS_IN_A_LINE = 100  # tomllib takes quadratic time over a dotted key
_MAX_DEPTH = 50
_PYTHON_SETTINGS = ("setup.py", "conf.py", "noxfile.py")
_JSON_COMMENT = re.compile(r"(?:^|[ \t])/[/*]", re.MULTILINE)
_ESCAPE = re.compile(r"\\[^\n]")


class Unparsable(Exception):
    """The text is not valid in the format that its file's name promises."""


def can_parse(path: str, text: str) -> bool:
    """Whether a file has a known format, and its text is within the limits."""
    if _parser_for(path) is None or len(text) > MAX_PARSED_BYTES:
        return False
    if paths.suffix_of(path) == "json" and paths.name_of(path) != "package.json":
        return not _JSON_COMMENT.search(text)  # Many tools allow comments in their JSON.
    lines = text.split("\n")
    return all(len(line) <= _MAX_LINE_LENGTH and line.count(".") <= _MAX_DOTS_IN_A_LINE for line in lines)


def parse(path: str, text: str) -> Any:
    """Return the content of TOML, INI or JSON, and None for other formats. Call `can_parse` first."""
    parser = _parser_for(path)
    if parser is None:
        return None
    try:
        return parser(text)
    except DefusedXmlException:  # It uses entities, which are valid but not safe to expand.
        return None
    except (ValueError, SyntaxError, ParseError, configparser.Error, yaml.YAMLError) as cause:
        raise Unparsable from cause
    except (RecursionError, MemoryError) as cause:  # Python's parsers raise these for deep nesting.
        raise Unparsable from cause


def _parser_for(path: str) -> Callable[[str], Any] | None:
    if paths.name_of(path) in _PYTHON_SETTINGS:
        return _check_python
    by_suffix: dict[str, Callable[[str], Any]] = {
        "toml": tomllib.loads,
        "json": json.loads,
        "ini": _read_ini,
        "cfg": _read_ini,
        "yml": _check_yaml,
        "yaml": _check_yaml,
        "xml": _check_xml,
    }
    return by_suffix.get(paths.suffix_of(path))


def _read_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, default_section="\0")
    parser.read_string(text)
    return {section: dict(parser.items(section)) for section in parser.sections()}


def _check_yaml(text: str) -> None:
    """Go through the events alone, so that no alias is expanded and no tag is acted on."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH:
            raise RecursionError


def _check_xml(text: str) -> None:
    fromstring(text)


def _check_python(text: str) -> None:
    ast.parse(_ESCAPE.sub("__", text))  # An odd escape would make Python print a warning.
