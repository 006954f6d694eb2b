"""The tests in a Rust source file: its top-level items that are marked `#[cfg(test)]` or `#[test]`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

# A literal that is never closed runs to the end of the text, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""
      //[^\n]* | /\*
    | [bc]?r(?P<hashes>\#{0,255})".*?(?:"(?P=hashes)|\Z)
    | "(?:\\.|[^"\\])*+"?
    | '(?:\\.[^'\n]{0,8}|[^'\\])'
    | \w+ | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
_TEST_FUNCTION = re.compile(r"(\w+::)*(test|rstest|test_case)(\(|$)")  # such as #[test] and #[tokio::test]
_ONLY_FOR_TESTS = re.compile(r"cfg\((test\)|all\((test[,)]|[^()]*,test[,)]))")  # not any(test, ...)
_DEFINING_WORDS = frozenset({"mod", "fn", "struct", "enum", "trait", "type", "static", "const"})


@dataclass(frozen=True)
class Token:
    """A word, a literal or a sign, and where it lies in the text."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Item:
    """A module, a function, an import or the like."""

    start: int  # where its first attribute starts
    end: int
    attributes: tuple[str, ...]  # each without spaces and brackets, such as cfg(test)
    tokens: tuple[Token, ...]  # all that follows them

    @property
    def is_test(self) -> bool:
        """Whether this is a test function."""
        return any(_TEST_FUNCTION.match(attribute) for attribute in self.attributes)

    @property
    def is_for_tests(self) -> bool:
        """Whether only a test build holds this item."""
        return self.is_test or any(_ONLY_FOR_TESTS.match(attribute) for attribute in self.attributes)

    @property
    def words(self) -> tuple[str, ...]:
        """Its tokens as text, which no change of layout or of a comment alters."""
        return tuple(token.text for token in self.tokens)

    @property
    def name(self) -> str:
        """The name that it defines. An item that defines none, such as an import, is known by its text."""
        words = self.words
        for word, following in pairwise(words):
            if word in ("impl", "use", "{"):
                break
            if word in _DEFINING_WORDS and following not in ("fn", "mut"):
                return following
        return " ".join(words)

    @property
    def heading(self) -> tuple[str, ...]:
        """The words before its block, or all of them if it has none."""
        return tuple(takewhile(lambda word: word != "{", self.words))

    @property
    def is_public(self) -> bool:
        """Whether it has a plain `pub`, and not one such as `pub(crate)`."""
        return self.words[:1] == ("pub",) and self.words[1:2] != ("(",)

    @property
    def is_module(self) -> bool:
        """Whether it is a module, which is written in place or in a file of its own."""
        return "mod" in self.heading

    def body_items(self) -> list["Item"]:
        """Return the items in its block, such as the methods of an `impl`."""
        return _items(self.tokens[len(self.heading) + 1 : -1])

    def inner_items(self) -> list["Item"]:
        """Return the items of a module that is written in place. Any other item has none."""
        if not self.is_module:
            return []
        return self.body_items()


def with_tests(text: str, source: str) -> str:
    """Return `text` with the test items of `source`, and with no test function or test module of its own.

    An item takes the place of its namesake, since a macro must be defined before it is used.
    """
    added: dict[str, list[str]] = defaultdict(list)
    for item in test_items(source):
        added[item.name].append(source[item.start : item.end])
    names = set(added)
    pieces = []
    position = 0
    for item in test_items(text):
        # Any other item may be the stand-in for one that is marked `#[cfg(not(test))]`, so it stays.
        if item.is_test or item.is_module or item.name in names:
            pieces += [text[position : item.start], "\n".join(added.pop(item.name, []))]
            position = item.end
    pieces.append(text[position:])
    pieces += [f"\n{item_text}\n" for namesakes in added.values() for item_text in namesakes]
    return "".join(pieces)


def other_file_of_module(path: str) -> str:
    """Return the other path at which a file's module may be kept: `a/mod.rs` for `a.rs`, and the reverse."""
    if path.endswith("/mod.rs"):
        return path.removesuffix("/mod.rs") + ".rs"
    return path.removesuffix(".rs") + "/mod.rs"


def test_items(text: str) -> list[Item]:
    """Return the top-level items that only a test build holds."""
    if "test" not in text:
        return []
    return [item for item in items_of(text) if item.is_for_tests]


def without(text: str, items: list[Item]) -> str:
    """Cut some of its items, given in their order, out of a text."""
    pieces = []
    position = 0
    for item in items:
        pieces.append(text[position : item.start])
        position = item.end
    return "".join(pieces) + text[position:]


def items_of(text: str) -> list[Item]:
    """Return the top-level items of a file."""
    return _items(tuple(_tokens(text)))


def _items(tokens: tuple[Token, ...]) -> list[Item]:
    words = [token.text for token in tokens]
    items = []
    attributes: list[str] = []
    first = 0  # of the item under way, with its attributes
    position = 0
    while position < len(words):
        opening = words[position : position + 3]
        if opening == ["#", "!", "["]:  # an attribute of the module, and not of the next item
            position = _end_of_group(words, position + 2)
            first = position
        elif opening[:2] == ["#", "["]:
            end = _end_of_group(words, position + 1)
            attributes.append("".join(words[position + 2 : end - 1]))
            position = end
        else:
            end = _end_of_item(words, position)
            items.append(
                Item(tokens[first].start, tokens[end - 1].end, tuple(attributes), tokens[position:end])
            )
            attributes = []
            first = position = end
    return items


def _end_of_item(words: list[str], position: int) -> int:
    """Return the position after the `;` or the block that ends an item."""
    while position < len(words):
        word = words[position]
        if word in _OPENING:
            position = _end_of_group(words, position)
        else:
            position += 1
        if word == ";" or (word == "{" and words[position : position + 1] != [";"]):
            break
    return position


def _end_of_group(words: list[str], start: int) -> int:
    """Return the position after the bracket that closes the one at `start`."""
    depth = 0
    for position in range(start, len(words)):
        if words[position] in _OPENING:
            depth += 1
        elif words[position] in _CLOSING:
            depth -= 1
        if depth == 0:
            return position + 1
    return len(words)


def _tokens(text: str) -> Iterator[Token]:
    """Yield the tokens of a text. A doc comment becomes the attribute that it stands for."""
    position = 0
    while True:
        found = _TOKEN.search(text, position)
        if found is None:
            return
        position = found.end()
        if found[0] == "/*":
            position = _end_of_comment(text, position)
        if text.startswith(("///", "/**"), found.start()):
            for word in ("#", "[", "doc", "]"):
                yield Token(word, found.start(), position)
        elif not found[0].startswith(("//", "/*")):
            yield Token(found[0], found.start(), position)


def _end_of_comment(text: str, position: int) -> int:
    depth = 1  # Rust's block comments nest.
    for mark in _COMMENT_MARK.finditer(text, position):
        if mark[0] == "/*":
            depth += 1
        else:
            depth -= 1
        if depth == 0:
            return mark.end()
    return len(text)
