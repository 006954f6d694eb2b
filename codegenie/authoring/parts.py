"""Choosing a case's hidden parts: the commit's test settings, and the tests in its Rust source files."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from codegenie.benches import parts
from codegenie.benches.parts import rust
from codegenie.core.tree import Entry, Tree

_OWN_THEIR_FOLDER = ("lib.rs", "main.rs", "mod.rs")


@dataclass
class ChosenParts:
    """The parts by their paths, and the names of the Rust tests that were cut out of them."""

    files: dict[str, Entry] = field(default_factory=dict)
    tied_tests: list[str] = field(default_factory=list)


def parts_of(before: Tree, after: Tree) -> ChosenParts:
    """Return the hidden parts of a commit's files. Neither tree holds the files that are tests as a whole."""
    chosen = ChosenParts()
    added_private = _added_private_names(before, after)
    for path in filter(parts.can_have_part, sorted({*before, *after})):
        with suppress(ValueError):  # A file that cannot be parsed has no part.
            old = parts.text_of(before.get(path, parts.EMPTY))
            new = parts.text_of(after.get(path, parts.EMPTY))
            if not parts.is_rust(path):
                settings = parts.with_part(path, "", new)
                if _holds_settings(path, old) or _holds_settings(path, new):
                    chosen.files[path] = Entry.of(settings.encode())
            elif path in before:  # An answer need not have the files that the commit adds.
                tests, tied = _rust_tests(old, new, added_private)
                chosen.files[path] = Entry.of(tests.encode())
                chosen.tied_tests += [f"{name} in {path}" for name in tied]
    return chosen


def rust_test_files(tree: Tree) -> set[str]:
    """Return the files of the modules that are declared as in `#[cfg(test)] mod checks;`."""
    found = set()
    for path, text in _rust_texts(tree):
        folder = path.removesuffix(".rs")
        if posixpath.basename(path) in _OWN_THEIR_FOLDER:
            folder = posixpath.dirname(path)
        for item in rust.test_items(text):
            if item.is_module and item.words[-1] == ";":
                file = posixpath.join(folder, f"{item.name}.rs")
                found |= {file, rust.other_file_of_module(file)}
    return found.intersection(tree)


def _holds_settings(path: str, text: str) -> bool:
    return parts.with_part(path, "", text) != parts.with_part(path, "", "")


def _rust_texts(tree: Tree) -> Iterator[tuple[str, str]]:
    for path in filter(parts.is_rust, tree):
        with suppress(ValueError):
            yield path, parts.text_of(tree[path])


def _rust_tests(old: str, new: str, added_private: set[str]) -> tuple[str, list[str]]:
    """Return the test items of `new`, and the names of those that were cut out as tied to the commit.

    A test is tied if it names a private item that the commit adds. A right answer need not have that item,
    and without it none of the crate's tests would compile.
    """
    old_words = {word for item in rust.test_items(old) for word in item.words}
    unknown = added_private - old_words  # A word that the old tests use means something else there.
    pieces = []
    cut = []
    for item in rust.test_items(new):
        tied = [inner for inner in item.inner_items() if _names_any(inner, unknown)]
        if not tied and not _names_any(item, unknown):
            pieces.append(new[item.start : item.end])
        elif tied and all(inner.is_test for inner in tied):
            # Their imports and helpers stay, and the crate may deny warnings.
            pieces.append("#[allow(unused)]\n" + rust.without(new[: item.end], tied)[item.start :])
            cut += [inner.name for inner in tied]
        else:
            cut.append(item.name)
    return "".join(f"{piece}\n" for piece in pieces), cut


def _names_any(item: rust.Item, names: set[str]) -> bool:
    """Say whether an item uses one of these names, other than for a variable or a function of its own."""
    words = item.words
    own = {name for keyword, name in pairwise(words) if keyword in ("let", "mut", "fn")}
    return not names.isdisjoint(set(words) - own)


def _added_private_names(before: Tree, after: Tree) -> set[str]:
    changed = [path for path in {*before, *after} if before.get(path) != after.get(path)]
    old = _private_names_in({path: before[path] for path in changed if path in before})
    new = _private_names_in({path: after[path] for path in changed if path in after})
    return new - old


def _private_names_in(tree: Tree) -> set[str]:
    return {name for _, text in _rust_texts(tree) for name in _private_names(rust.items_of(text))}


def _private_names(items: list[rust.Item]) -> Iterator[str]:
    """Yield the names of the functions, types, constants and fields that have no plain `pub`."""
    for item in items:
        if item.is_for_tests:
            continue
        heading = item.heading
        if "impl" in heading and "fn" not in heading:
            if "for" not in heading:  # The methods of a trait are as public as the trait.
                yield from (method.name for method in item.body_items() if not method.is_public)
        elif not item.is_public:
            yield item.name
        if "struct" in heading:
            yield from _private_fields(item.words)


def _private_fields(words: tuple[str, ...]) -> Iterator[str]:
    for previous, name, colon, following in zip(words, words[1:], words[2:], words[3:], strict=False):
        if previous in ("{", ",", "]", ")") and colon == ":" and following != ":":
            yield name
