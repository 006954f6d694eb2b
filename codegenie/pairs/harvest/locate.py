"""Find the code that a recipe means: by a function's name, by lines, or by the first change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate

from codegenie.pairs.catalog import ListedPair
from codegenie.pairs.functions import Function, Name, definitions, named
from codegenie.pairs.models import SIDES, Recipe
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.syntax import Node, parse

# A diff of repetitive files takes quadratic time or worse. It is stopped by a count of its steps, not by a
# clock, so that a recipe has the same result on every machine.
MAX_DIFF_STEPS = 100_000_000

Sources = Mapping[SideName, bytes]
Defined = Mapping[SideName, list[Function]]


@dataclass(frozen=True)
class Located:
    """The upstream lines to keep on each side, and the name of the function there if it is a single one."""

    function: str | None
    lines: Mapping[SideName, list[range]]


def locate(listed: ListedPair, recipe: Recipe, sources: Sources) -> Located:
    """Find the lines that a recipe chooses in the two versions of its file."""
    defined: dict[SideName, list[Function]] = {}
    for side in SIDES:
        root = parse(recipe.path, sources[side])
        if root is not None:
            defined[side] = definitions(recipe.path, root)
        elif recipe.lines:
            defined[side] = []
        else:
            raise listed.invalid(f"there is no parser for {recipe.path}.", "Harvest it by `lines`.")
    if recipe.lines:
        chosen: dict[SideName, range] = {
            "vulnerable": _line_range(*recipe.lines),
            "fixed": _line_range(*(recipe.fixed_lines or recipe.lines)),
        }
        return _by_lines(listed, chosen, sources, defined)
    label = recipe.function or _first_changed_function(listed, sources, defined)
    return _by_name(listed, label, defined)


def _line_range(first: int, last: int) -> range:
    return range(first, last + 1)


def _by_name(listed: ListedPair, label: str, defined: Defined) -> Located:
    """Locate the definitions of one function, which both sides must have."""
    lines = {}
    for side in SIDES:
        found = named(defined[side], label)
        labels = sorted({function.label for function in found})
        if not labels:
            remedy = "Check its name and the path. If a macro hides its definition, harvest it by `lines`."
            raise listed.invalid(f"the {side} side does not define {label}.", remedy)
        if len(labels) > 1:
            raise listed.invalid(f"{label} is ambiguous.", f"Write one of: {', '.join(labels)}.")
        lines[side] = [function.lines for function in found]
    return Located(label, lines)


def _by_lines(
    listed: ListedPair, chosen: Mapping[SideName, range], sources: Sources, defined: Defined
) -> Located:
    for side in SIDES:
        length = len(sources[side].splitlines())
        last = chosen[side][-1]
        if last > length:
            raise listed.invalid(f"the {side} side has {length} lines, not {last}.", "Correct the range.")
    label = _function_at(chosen["vulnerable"], defined["vulnerable"])
    lines = {}
    for side in SIDES:
        # The fix may have moved the function, and its namesake must be there to be judged.
        namesakes = [function.lines for function in defined[side] if function.label == label]
        lines[side] = [chosen[side], *namesakes]
    return Located(label, lines)


def _function_at(lines: range, functions: list[Function]) -> str | None:
    """Name the innermost function around all the lines, or else the only function that they touch."""
    touched = [function for function in functions if _overlap(function.lines, lines)]
    for function in reversed(touched):
        if lines[0] in function.lines and lines[-1] in function.lines:
            return function.label
    if len(touched) == 1:
        return touched[0].label
    return None


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _first_changed_function(listed: ListedPair, sources: Sources, defined: Defined) -> str:
    """Name the innermost function around the first real change, passing over new imports and new helpers."""
    try:
        for label in _labels_of_changes(sources, defined):
            return label
    except _DiffTooLong as error:
        raise listed.invalid(
            "the two versions of its file are too long and too repetitive to compare.",
            "Give the recipe a `function` or `lines`.",
        ) from error
    raise listed.invalid(
        "no function that both sides define changes in more than whitespace and comments.",
        "Check the path and the two versions, or harvest by `lines`.",
    )


def changed_functions(path: str, sources: Sources) -> set[str]:
    """Name the innermost function around each change. Files that cannot be compared give none."""
    defined: dict[SideName, list[Function]] = {}
    for side in SIDES:
        root = parse(path, sources[side])
        if root is None:
            return set()
        defined[side] = definitions(path, root)
    try:
        return set(_labels_of_changes(sources, defined))
    except _DiffTooLong:
        return set()


def _labels_of_changes(sources: Sources, defined: Defined) -> Iterator[str]:
    changed = _changed_functions(defined)
    function_at = {side: _innermost_by_line(changed[side]) for side in SIDES}
    for side, line in _changed_lines(sources):
        if line in function_at[side]:
            yield function_at[side][line].label


def _changed_functions(defined: Defined) -> Defined:
    """Return the functions that both sides define, with different code.

    A function that only moved, or whose closing brace a diff pairs up wrongly, has not changed.
    """
    vulnerable_code = _code_by_name(defined["vulnerable"])
    fixed_code = _code_by_name(defined["fixed"])
    changed_names = set()
    for name in vulnerable_code.keys() & fixed_code.keys():
        if vulnerable_code[name] != fixed_code[name]:
            changed_names.add(name)
    changed = {}
    for side in SIDES:
        changed[side] = [function for function in defined[side] if function.name in changed_names]
    return changed


def _code_by_name(functions: list[Function]) -> dict[Name, list[bytes]]:
    code: defaultdict[Name, list[bytes]] = defaultdict(list)
    for function in _one_per_definition(functions):
        code[function.name].append(_without_whitespace(function.node.source))
    return code


def _innermost_by_line(functions: list[Function]) -> dict[int, Function]:
    innermost: dict[int, Function] = {}
    # In source order, an inner function comes after the function that holds it.
    for function in _one_per_definition(functions[::-1]):
        for line in function.lines:
            innermost.setdefault(line, function)
    return innermost


def _one_per_definition(functions: list[Function]) -> list[Function]:
    """Keep the first of the functions that share a definition, as in `const f = pick(() => 1, () => 2)`."""
    by_node: dict[Node, Function] = {}
    for function in functions:
        by_node.setdefault(function.node, function)
    return list(by_node.values())


def _changed_lines(sources: Sources) -> Iterator[tuple[SideName, int]]:
    """Yield the side and number of each line that changed in more than whitespace, hunk by hunk."""
    old_numbers, old_code = _numbered_code(sources["vulnerable"])
    new_numbers, new_code = _numbered_code(sources["fixed"])
    for _, old_start, old_stop, new_start, new_stop in _BoundedMatcher(old_code, new_code).get_opcodes():
        old_hunk = b"".join(old_code[old_start:old_stop])
        new_hunk = b"".join(new_code[new_start:new_stop])
        if old_hunk == new_hunk:  # the lines are equal, or were only wrapped anew
            continue
        for line in old_numbers[old_start:old_stop]:
            yield "vulnerable", line
        for line in new_numbers[new_start:new_stop]:
            yield "fixed", line


def _numbered_code(source: bytes) -> tuple[list[int], list[bytes]]:
    """Return the numbers of the lines that are not blank, and those lines with no whitespace."""
    numbers = []
    code = []
    for number, line in enumerate(source.split(b"\n"), start=1):
        if line.strip():
            numbers.append(number)
            code.append(_without_whitespace(line))
    return numbers, code


def _without_whitespace(source: bytes) -> bytes:
    return b"".join(source.split())


class _DiffTooLong(Exception):
    """A diff would take more than MAX_DIFF_STEPS."""


class _BoundedMatcher(SequenceMatcher[bytes]):
    """A SequenceMatcher that works out the cost of each search before it makes the search."""

    b2j: dict[bytes, list[int]]  # where difflib will look for each line in the new version

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, old, new)
        steps_per_line = [1 + len(self.b2j.get(line, ())) for line in old]
        self._steps_before_line = [0, *accumulate(steps_per_line)]
        self._steps = 0

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None  # get_opcodes gives every bound
        self._steps += self._steps_before_line[ahi] - self._steps_before_line[alo]
        if self._steps > MAX_DIFF_STEPS:
            raise _DiffTooLong
        return super().find_longest_match(alo, ahi, blo, bhi)
