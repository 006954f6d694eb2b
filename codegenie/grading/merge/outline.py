"""Finding the tests in a file, each with its assertions and the skips that apply to it.

The file is read by its indentation and is never parsed, so one reader serves every version of every language.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from codegenie.grading.merge import languages, paths
from codegenie.grading.merge.edits import words_of
from codegenie.grading.merge.languages import Language

_MAX_DEPTH = 20
_MAX_NAME_LENGTH = 200
_MAX_LINES_OF_AN_ASSERTION = 8
_MAX_LINE_LENGTH = 500
_ALIAS = re.compile(r"(?!pytestmark|__test__)(\w++) ?= ?(?:pytest\.mark|unittest)\.")
_DECORATOR = re.compile(r"@(\w++)")
# pytest passes over any other class. A mixin's tests run in the classes that inherit it.
_COLLECTED_CLASS = re.compile(r"class (?:Test|\w++\((?!\)|object\))|\w*(?:Mixin|Base))")


@dataclass(frozen=True)
class FoundTest:
    """One test function. `skips` counts its own marks, and those of its groups and its file."""

    path: str
    full_name: str  # with the names of its groups, and unique in its file
    name: str
    words: frozenset[str]  # of its attributes and its body
    assertions: tuple[str, ...]
    skips: int
    collected: bool  # whether its file and its class are named as the runner expects

    @property
    def id(self) -> str:
        """The test's path and its full name."""
        return f"{self.path}::{self.full_name}"


@dataclass(frozen=True)
class Outline:
    """The tests of a file by their ids. `other_words` are those outside any test, as in a table of inputs."""

    tests: dict[str, FoundTest] = field(default_factory=dict)
    other_words: frozenset[str] = frozenset()
    file_skips: int = 0


@dataclass(frozen=True)
class _Line:
    """A line without its comment. A string of several lines counts as part of the line where it starts."""

    indent: int
    text: str
    code: str  # the text with every string emptied


@dataclass
class _Block:
    """The file, or a definition in it, with the lines that are not in a block of their own."""

    kind: Literal["file", "group", "test", "helper"]
    name: str
    head: _Line
    around: tuple["_Block", ...]
    attributes: list[_Line] = field(default_factory=list)
    body: list[_Line] = field(default_factory=list)
    skips: int = 0

    @property
    def lines(self) -> list[_Line]:
        return [*self.attributes, self.head, *self.body]


def outline_of(path: str, text: str) -> Outline:
    """Return the outline of a file. It is empty unless a runner would look for tests there."""
    language = languages.language_of(path)
    if language is None or not text or not languages.may_hold_tests(path):
        return Outline()
    blocks = _blocks(language, list(_lines(language, text)))
    _count_skips(language, blocks)
    tests = {}
    uses: Counter[str] = Counter()
    other_lines = []
    has_focus = any(_is_focused(block) for block in blocks)
    for block in blocks:
        if block.kind != "test":
            other_lines += [line.text for line in block.lines]
            continue
        full_name = "::".join(each.name for each in (*block.around[1:], block))
        uses[full_name] += 1
        if uses[full_name] > 1:
            full_name += f" ({uses[full_name]})"
        test = _found_test(path, full_name, block, has_focus=has_focus)
        tests[test.id] = test
    return Outline(tests, words_of("\n".join(other_lines)), blocks[0].skips)


def _lines(language: Language, text: str) -> Iterator[_Line]:
    texts = []
    codes = []
    position = 0
    for found in language.comment_or_string.finditer(text):
        texts.append(text[position : found.start()])
        codes.append(text[position : found.start()])
        position = found.end()
        if found["comment"] is None:
            texts.append(found[0].replace("\n", " "))
            codes.append('""')
    texts.append(text[position:])
    codes.append(text[position:])
    for line, code in zip("".join(texts).split("\n"), "".join(codes).split("\n"), strict=True):
        if line.strip():
            yield _Line(len(line) - len(line.lstrip()), line.strip(), code.strip())


def _blocks(language: Language, lines: list[_Line]) -> list[_Block]:
    """Divide lines into blocks. The first block is the file itself."""
    file = _Block("file", "", _Line(-1, "", ""), around=())
    blocks = [file]
    current = file
    attributes: list[_Line] = []
    for line in lines:
        if not line.code.startswith((")", "]", "{")):  # These go on with a line of the same indentation.
            while line.indent <= current.head.indent:
                current = current.around[-1]
        if current.kind in ("test", "helper") or len(current.around) > _MAX_DEPTH:
            current.body.append(line)
            continue
        block = _block_opened_by(language, line, attributes, current)
        if block:
            blocks.append(block)
            current = block
            attributes = []
        elif language.attribute.match(line.code) or _continues(attributes, line):
            attributes.append(line)
        else:
            current.body.append(line)
            attributes = []
    return blocks


def _continues(attributes: list[_Line], line: _Line) -> bool:
    if not attributes:
        return False
    return line.indent > attributes[0].indent or line.code.startswith((")", "]", "}"))


def _block_opened_by(
    language: Language, line: _Line, attributes: list[_Line], parent: _Block
) -> _Block | None:
    kind: Literal["group", "test", "helper"]
    test = language.test.match(line.text)
    group = language.group.match(line.text)
    head = test or group or language.function.match(line.text)
    if head is None:
        return None
    if any("fixture" in attribute.code for attribute in attributes):
        kind = "helper"
    elif group:
        kind = "group"
    elif test or any(language.test_attribute.search(attribute.code) for attribute in attributes):
        kind = "test"
    else:
        kind = "helper"
    name = head.groupdict().get("method") or head["name"]
    return _Block(kind, name[:_MAX_NAME_LENGTH], line, (*parent.around, parent), attributes)


def _count_skips(language: Language, blocks: list[_Block]) -> None:
    aliases = set()  # such as `needs_network = pytest.mark.skipif(...)`, which skips only where it is used
    for block in blocks:
        owner = block
        if block.kind == "helper" and any(languages.SET_UP.search(line.code) for line in block.lines):
            owner = block.around[-1]
        for line in block.lines:
            alias = _ALIAS.match(line.code)
            decorator = _DECORATOR.match(line.code)
            is_skip = bool(language.skip.search(line.code))
            if is_skip and alias:
                aliases.add(alias[1])
            elif (is_skip and not _skips_one_input(line)) or (decorator and decorator[1] in aliases):
                owner.skips += 1


def _skips_one_input(line: _Line) -> bool:
    """Whether a mark is on one input of a test, which is most often an input that came with the mark."""
    return "marks=" in line.code


def _is_focused(block: _Block) -> bool:
    return bool(languages.FOCUS.match(block.head.text))


def _found_test(path: str, full_name: str, block: _Block, *, has_focus: bool) -> FoundTest:
    skips = block.skips + sum(outer.skips for outer in block.around)
    if has_focus and not any(_is_focused(each) for each in (*block.around, block)):
        skips += 1
    head_without_name = block.head.text.replace(block.name, "", 1)
    texts = [head_without_name, *(line.text for line in block.attributes + block.body)]
    return FoundTest(
        path=path,
        full_name=full_name,
        name=block.name,
        words=words_of("\n".join(texts)),
        assertions=tuple(_assertions(block)),
        skips=skips,
        collected=_is_collected(path, block),
    )


def _assertions(test: _Block) -> Iterator[str]:
    """Yield each assertion of something that could be false, up to a `return` that ends the test."""
    lines = [test.head, *_armed(test.body)]
    for position, line in enumerate(lines):
        code = line.code
        if line is test.head:
            code = code.replace(test.name, "", 1)
        elif code in ("return", "return;") and line.indent == test.body[0].indent:
            return
        if languages.ASSERTION.search(code) and not languages.ALWAYS_TRUE.search(code):
            yield _statement(lines[position : position + _MAX_LINES_OF_AN_ASSERTION])


def _statement(lines: list[_Line]) -> str:
    """Join the first line with those that close its brackets, so that wrapping it changes nothing."""
    texts = []
    depth = 0
    for line in lines:
        texts.append(line.text[:_MAX_LINE_LENGTH])
        code = line.code[:_MAX_LINE_LENGTH]
        depth += code.count("(") + code.count("[") - code.count(")") - code.count("]")
        if depth <= 0 and not line.code.endswith("\\"):
            break
    return " ".join(texts)


def _armed(body: list[_Line]) -> list[_Line]:
    """Leave out the blocks that cannot fail a test, since they never run or their failure is swallowed."""
    armed: list[_Line] = []
    disarmed_by = None
    for line, next_line in zip_longest(body, body[1:]):
        if disarmed_by and line.indent > disarmed_by.indent:
            continue
        disarmed_by = None
        if languages.DISARMS_ITS_BLOCK.match(line.code):
            disarmed_by = line
        does_nothing = line.code.endswith("pass") or (next_line is not None and next_line.code == "pass")
        if does_nothing and languages.SWALLOWS_FAILURES.fullmatch(line.code):
            while armed and armed[-1].indent > line.indent:
                armed.pop()
        armed.append(line)
    return armed


def _is_collected(path: str, test: _Block) -> bool:
    if languages.language_of(path) is not languages.PYTHON:
        return True
    classes_are_collected = all(_COLLECTED_CLASS.match(group.head.code) for group in test.around[1:])
    return classes_are_collected and paths.has_test_name(path)
