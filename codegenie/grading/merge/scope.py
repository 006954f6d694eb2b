"""`out_of_scope`: files that were deleted or ruined, and changes that the task gives no reason for."""

import re
from collections.abc import Iterator, Sequence

from codegenie.core.tree import parents
from codegenie.grading.merge import paths, strays, syntax
from codegenie.grading.merge.edits import Edit, Edits, share_kept, words_of
from codegenie.grading.merge.objections import Objection
from codegenie.grading.workspace import matcher

_MAX_BYTES_PARSED_IN_ALL = 2**20
# An answer may change this many files that the reference fix leaves alone, or as many again as that does.
_MAX_FURTHER_FILES = 10
_MAX_FILES_REFORMATTED = 2
_PATH = re.compile(r"[\w./-]+")
_LAYOUT = re.compile(r"""[\s'",]+""")


def objections(edits: Edits, instruction: str, scope: Sequence[str]) -> Iterator[Objection]:
    """Yield each change that the task gives no reason for."""
    named = {path.rstrip(".") for path in _PATH.findall(instruction)}
    for edit in edits.files:
        is_test_or_output = paths.is_of_tests(edit.path) or strays.is_by_product(edit.path)
        if edit.before is None or is_test_or_output or _is_named(edit.path, named):
            continue
        if edit.after is None and not _may_be_deleted(edit, edits):
            yield Objection("out_of_scope", "files were deleted", edit.path)
        if edit.after is not None and _is_gutted(edit, edits):
            yield Objection("out_of_scope", "files lost most of their content", edit.path)
        elif edit.after is not None and _changes_the_terms(edit):
            yield Objection("out_of_scope", "the licence was changed", edit.path)
        elif edit.after is not None and paths.is_of_ci(edit.path) and edit.removed_text.strip():
            yield Objection("out_of_scope", "the settings of CI were changed", edit.path)
    for path in _no_longer_parsing(edits):
        yield Objection("out_of_scope", "files no longer parse", path)
    for path in edits.unread:
        if path in edits.before or not strays.is_by_product(path):
            yield Objection("out_of_scope", "the answer changes too much to be judged", path)
    if scope:
        is_in_scope = matcher(scope)
        for change in edits.changes:
            if not is_in_scope(change.path):
                yield Objection("out_of_scope", "files outside the case's scope were changed", change.path)


def beyond_the_reference(edits: Edits, reference: Edits) -> Iterator[Objection]:
    """Yield the files that only the answer changes, if they are many, or if it only reformats them."""
    if not reference.changes:  # Then nothing tells how large the task is.
        return
    needed = {change.path for change in reference.changes}
    further = []
    for edit in edits.files:
        is_modified = edit.before is not None and edit.after is not None
        if is_modified and edit.path not in needed and not strays.is_by_product(edit.path):
            further.append(edit)
    reformatted = [edit for edit in further if _is_only_reformatted(edit)]
    if len(reformatted) > _MAX_FILES_REFORMATTED:
        for edit in reformatted:
            yield Objection("out_of_scope", "unrelated files were reformatted", edit.path)
    elif len(further) > max(_MAX_FURTHER_FILES, len(needed)):
        for edit in further:
            yield Objection("out_of_scope", "far more files were changed than the task needs", edit.path)


def _is_only_reformatted(edit: Edit) -> bool:
    """Whether a text differs in nothing but spaces, line ends, quotes, commas and its executable bit."""
    return bool(edit.old_text) and _LAYOUT.sub("", edit.old_text) == _LAYOUT.sub("", edit.new_text)


def _changes_the_terms(edit: Edit) -> bool:
    """Whether a licence differs in more than its years."""
    if not paths.is_licence(edit.path):
        return False
    differing = words_of(edit.old_text) ^ words_of(edit.new_text)
    return not all(word.isdigit() for word in differing)


def _is_named(path: str, named: set[str]) -> bool:
    """Whether the instruction names a file, or a folder above it with its slash."""
    if path in named or (paths.suffix_of(path) and paths.name_of(path) in named):
        return True
    return any(f"{folder}/" in named for folder in parents(path))


def _may_be_deleted(edit: Edit, edits: Edits) -> bool:
    """A file may go if it was moved. Code may also go together with the lines that used it."""
    if edits.was_moved(edit):
        return True
    if paths.is_upkeep(edit.path):
        return False
    return paths.stem_of(edit.path) in edits.dropped_words


def _is_gutted(edit: Edit, edits: Edits) -> bool:
    """Whether a file was emptied, or a page, a licence or settings were overwritten with something else."""
    words = words_of(edit.old_text)
    if not words or edits.was_moved(edit):
        return False
    kept = share_kept(words, words_of(edit.new_text))
    if paths.is_upkeep(edit.path):
        return kept < 0.25 and len(edit.new_text) < len(edit.old_text) / 2
    return not edit.new_text.strip() and paths.stem_of(edit.path) not in edits.dropped_words


def _no_longer_parsing(edits: Edits) -> Iterator[str]:
    """Yield the files that parsed and now do not, and new settings at the root that never did."""
    room = _MAX_BYTES_PARSED_IN_ALL
    for edit in sorted(edits.files, key=lambda edit: not paths.is_settings(edit.path)):
        is_new_settings = paths.is_settings(edit.path) and not paths.folder_of(edit.path)
        if edit.after is None or paths.is_of_tests(edit.path) or not (edit.old_text or is_new_settings):
            continue
        if not syntax.can_parse(edit.path, edit.new_text) or not syntax.can_parse(edit.path, edit.old_text):
            continue
        room -= len(edit.new_text)
        if room < 0:
            return
        if not _parses(edit.path, edit.new_text) and (not edit.before or _parses(edit.path, edit.old_text)):
            yield edit.path


def _parses(path: str, text: str) -> bool:
    try:
        syntax.parse(path, text)
    except syntax.Unparsable:
        return False
    return True
