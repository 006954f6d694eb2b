"""Taking the SUT's own tests out of a Rust source file, where they lie beside the code."""

import re
from collections.abc import Iterator, Sequence

from codegenie.benches.parts.rust import Item, items_of

_MAX_MODULE_DEPTH = 8
_DOC_LINE = re.compile(r"\s*//[/!]")
_FENCE = re.compile(r"(\s*//[/!]\s*)(```+|~~~+)")
_DEFINITION = re.compile(r"\b(?:fn|struct|enum|trait|type|mod|static|macro_rules!|const(?!\s+fn\b))\s+(\w+)")

_Path = tuple[str, ...]  # the names of a test's modules, then its own


def with_benchs_tests(text: str, original: str, reference: str | None) -> str:
    """Return the SUT's `text` without the tests that it added.

    `reference` is the file after the reference fix, if that is known. A test that this fix leaves alone is
    put back as it was.
    """
    before = _tests_in(original)
    after = _tests_in(reference or "")
    known = before.keys() | after.keys()
    pieces = []
    position = 0
    for path, item in _test_items(items_of(text), (), {path[:-1] for path in known}):
        if path not in known:
            replacement = "\n" * text.count("\n", item.start, item.end)  # so that lines keep their numbers
        elif before.get(path) and before[path] == after.get(path):
            replacement = before[path]
        else:
            continue
        pieces += [text[position : item.start], replacement]
        position = item.end
    pieces.append(text[position:])
    documented = {subject for source in (original, reference or "") for subject, _ in _examples(source)}
    return _without_new_examples("".join(pieces), documented)


def _tests_in(text: str) -> dict[_Path, str]:
    """Return the text of each test function. Namesakes under different `cfg`s have none, and so are left."""
    tests: dict[_Path, str] = {}
    for path, item in _test_items(items_of(text), (), None):
        if path in tests:
            tests[path] = ""
        else:
            tests[path] = text[item.start : item.end]
    return tests


def _test_items(
    items: Sequence[Item], scope: _Path, known: set[_Path] | None
) -> Iterator[tuple[_Path, Item]]:
    """Yield the test functions. A module of tests that holds none of the `known` modules is one item."""
    for item in items:
        path = (*scope, item.name)
        if item.is_test:
            yield path, item
        elif item.is_module and len(path) < _MAX_MODULE_DEPTH:
            inner = list(_test_items(item.inner_items(), path, known))
            is_new = known is not None and not any(module[: len(path)] == path for module in known)
            if inner and is_new and item.is_for_tests:
                yield path, item
            else:
                yield from inner


def _examples(text: str) -> Iterator[tuple[str, int]]:
    """Yield what each example in a doc comment is about, and the number of the line that opens it."""
    openings: list[int] = []
    is_open = False
    for number, line in enumerate(text.split("\n")):
        if _FENCE.match(line):
            is_open = not is_open
            if is_open and line.lstrip().startswith("//!"):
                yield "", number
            elif is_open:
                openings.append(number)
        elif not _DOC_LINE.match(line):
            is_open = False
            definition = _DEFINITION.search(line)
            if definition:
                yield from ((definition[1], opening) for opening in openings)
                openings = []


def _without_new_examples(text: str, documented: set[str]) -> str:
    """Mark as plain text the examples of whatever had none, so that they are not run as doctests."""
    lines = text.split("\n")
    for subject, number in _examples(text):
        fence = _FENCE.match(lines[number])
        if fence and subject not in documented:
            lines[number] = f"{fence[0]}text"
    return "\n".join(lines)
