"""The names that a fix defines, and that its hidden tests use."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass

from codegenie.benches.fairness.edits import Edit, Edits, added_text, parse_python
from codegenie.benches.fairness.needs import Need

WORD = re.compile(r"[A-Za-z_]\w*")
_DOTTED_NAME = re.compile(r"[A-Za-z_][\w.]*")
_OTHER_CODE = re.compile(r"\.(rs|go|[cm]?[jt]sx?|java|kt|rb|php|c|cc|cpp|h|pyx)$")
_COMMENT_OR_TEXT = re.compile(r"""//.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_KEYWORDS = r"(?:fn|func|function|def|struct|enum|trait|class|interface|type|const|static|let|var|mod|mut)"
_DEFINED = re.compile(rf"\b{_KEYWORDS}\s+(?!mut\b)(\w+)")
_MAX_HEADING_CHARACTERS = 300

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class _Definition:
    """Something that a Python module defines. A test uses it if it has any of the `signs`."""

    identity: tuple[str, ...]
    signs: frozenset[str]
    need: Need


def needed_names(edits: Edits) -> Iterator[Need]:
    """Yield each new name that the added test code uses, with its place and its signature."""
    used = {name for edit in edits.tests if edit.syntax for name in _names_used(edit)}
    for edit in edits.code:
        if edit.syntax:
            yield from _python_needs(edit, used)
        elif _OTHER_CODE.search(edit.path):
            yield from _other_needs(edit, edits)


def _names_used(edit: Edit) -> Iterator[str]:
    """Yield what a test may take from the application. Its own variables are none of that."""
    assert edit.syntax is not None
    imports = [node for node in ast.walk(edit.syntax) if isinstance(node, ast.alias)]
    imported = {alias.asname or alias.name: alias.name for alias in imports}
    for node in edit.added_nodes():
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.keyword) and node.arg:
            yield node.arg
        elif isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")
        elif isinstance(node, ast.Name) and (node.id in imported or "*" in imported):
            yield imported.get(node.id, node.id)
        elif isinstance(node, ast.Constant) and _DOTTED_NAME.fullmatch(str(node.value)):
            yield from str(node.value).split(".")  # as in getattr and mock.patch


def _python_needs(edit: Edit, used: set[str]) -> Iterator[Need]:
    assert edit.syntax is not None
    old_syntax = parse_python(edit.old)
    if old_syntax is None:
        return
    module = edit.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    old = {definition.identity for definition in _definitions(old_syntax.body, edit.path, "")}
    needs = []
    for definition in _definitions(edit.syntax.body, edit.path, ""):
        if definition.identity not in old and not used.isdisjoint(definition.signs):
            needs.append(definition.need)
    if not edit.old and not needs and module in used:
        needs.append(Need(module, f"The module `{edit.path}`."))
    yield from needs


def _definitions(body: list[ast.stmt], path: str, owner: str) -> Iterator[_Definition]:
    """Yield what a module, or the class `owner` in it, defines."""
    place = f"`{path}`"
    if owner:
        place = f"the class `{owner}` of `{path}`"

    def named(name: str, statement: str) -> _Definition:
        return _Definition((owner, name), frozenset([name]), Need(name, statement))

    for node in body:
        if isinstance(node, _Function):
            yield from _of_function(node, owner, place)
        elif isinstance(node, ast.ClassDef):
            bases = ", ".join(ast.unparse(base) for base in node.bases)
            heading = f"class {node.name}({bases})".removesuffix("()")
            yield named(node.name, f"`{heading}` in {place}.")
            yield from _definitions(node.body, path, node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in _stored_in(node):
                if isinstance(target, ast.Name):
                    yield named(target.id, f"The name `{target.id}` in {place}.")
        elif isinstance(node, ast.ImportFrom) and path.endswith("__init__.py"):
            for alias in node.names:
                name = alias.asname or alias.name
                yield named(name, f"`{name}` can be imported from {place}.")
        elif isinstance(node, ast.If | ast.Try):
            yield from _definitions([*node.body, *node.orelse], path, owner)


def _of_function(function: _Function, owner: str, place: str) -> Iterator[_Definition]:
    """Yield a function, each of its parameters, and the attributes that it gives to `self`."""
    statement = f"`def {function.name}({_signature(function)})` in {place}."
    called_as = function.name
    if function.name in ("__init__", "__new__"):
        called_as = owner
    yield _Definition((owner, function.name), frozenset([called_as]), Need(called_as, statement))
    for parameter in [*function.args.args, *function.args.kwonlyargs]:
        name = parameter.arg
        signs = frozenset([called_as])  # A test may give it by position.
        if name not in ("self", "cls"):
            yield _Definition((owner, function.name, name), signs, Need(name, statement))
    for target in _stored_in(function):
        if isinstance(target, ast.Attribute) and ast.unparse(target.value) == "self":
            need = Need(target.attr, f"The attribute `{target.attr}` in {place}.")
            yield _Definition((owner, target.attr), frozenset([target.attr]), need)


def _stored_in(node: ast.AST) -> list[ast.AST]:
    return [inner for inner in ast.walk(node) if isinstance(getattr(inner, "ctx", None), ast.Store)]


def _signature(function: _Function) -> str:
    """Return the parameters with their defaults. Their types would only make the line long."""
    parameters = copy.deepcopy(function.args)
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(parameters)


def _other_needs(edit: Edit, edits: Edits) -> Iterator[Need]:
    """Without a parser, a need is a word of both the fix and the tests, which the input has nowhere."""
    test_code = _COMMENT_OR_TEXT.sub("", added_text(edits.tests))
    used = set(WORD.findall(test_code)) - set(_DEFINED.findall(test_code))
    lines = [_COMMENT_OR_TEXT.sub('""', line) for line in edit.added_lines.values()]
    shared = used.intersection(WORD.findall("\n".join(lines)))
    for name in sorted(shared):
        headings = [line for line in lines if name in _DEFINED.findall(line)]
        is_public = any(heading.startswith(("pub ", "export ")) for heading in headings)
        if not is_public and re.search(rf"\b{name}\b", edits.input_text):
            continue
        if headings:
            heading = re.split(r"\s*[{;]|\s=\s", headings[0])[0][:_MAX_HEADING_CHARACTERS]
            if heading not in edit.old:
                yield Need(name, f"`{heading}` in `{edit.path}`.")
        elif not name.islower() or "_" in name:  # One plain word is more likely the language's own.
            yield Need(name, f"The name `{name}`, for `{edit.path}`.")
