"""Find function definitions and their line ranges in Python, JavaScript, TypeScript, C, C++ and Java."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from codegenie.pairs.syntax import Node

# Each function's name repeats the names around it, so without these limits a file's names could take
# quadratic space. No catalog spells out a name that long.
MAX_NAME_PARTS = 100
MAX_NAME_LENGTH = 2000

# The sets below hold node types of tree-sitter's grammars.
_DEFINITIONS = {
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
    "compact_constructor_declaration",
}
_EXPRESSIONS = {"arrow_function", "function_expression", "generator_function", "lambda", "lambda_expression"}
_SCOPES = {
    "class",
    "class_definition",
    "class_declaration",
    "abstract_class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "class_specifier",
    "struct_specifier",
    "namespace_definition",
    "internal_module",
    "object",
}
# A node that gives a value its name, and the field that holds the name.
_BINDINGS = {
    "variable_declarator": "name",
    "init_declarator": "declarator",
    "assignment": "left",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
# Nodes between a function and its name, as in `const save = guard(async () => {...}) as Handler`.
_TRANSPARENT = {
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "arguments",
    "call_expression",
}
_FUNCTIONS = _DEFINITIONS | _EXPRESSIONS
_WRAPPERS = {"decorated_definition", "template_declaration"}
_DECLARATOR_PARTS = ("declarator", "identifier", "_name")  # the endings of their types

_TEMPLATE_END = re.compile(r">(?=::|$)")

Name = tuple[str, ...]  # a qualified name, outermost part first


@dataclass(frozen=True)
class Function:
    """A definition with a body. `alias` is the second name in `exports.a = function b() {}`."""

    path: str
    name: Name
    node: Node
    alias: str = ""

    @cached_property
    def lines(self) -> range:
        """The function's lines, from its first decorator or return type to the end of its body."""
        first_node = with_decorators(self.node)[0]
        return range(first_node.lines.start, self.node.lines.stop)

    @property
    def label(self) -> str:
        """The qualified name, as a catalog spells it."""
        return ".".join(self.name)


@dataclass(frozen=True)
class _Surroundings:
    """What the nodes above a node mean for its name."""

    scope: Name
    binding: Node | None = None  # the assignment or declaration that would name a value at this place
    in_block: bool = False


def definitions(path: str, root: Node) -> list[Function]:
    """Return every named function that has a body, in source order. Prototypes and stubs have no body."""
    functions = []
    pending = [(root, _Surroundings(scope=_package(root)))]
    while pending:
        node, around = pending.pop()
        binding = _binding_of(node, around)
        own_name = _own_name(node, binding)
        name = around.scope + own_name
        if own_name and _is_too_long(name):
            continue
        if own_name and node.type in _FUNCTIONS and node.field("body"):
            functions.append(Function(path, name, _whole_definition(binding or node), _alias(node)))
        if node.children:
            inside = _surroundings_inside(node, around, name)
            pending.extend((child, inside) for child in reversed(node.children))
    return functions


def named(functions: Iterable[Function], label: str) -> list[Function]:
    """Return the functions that a label can mean: those of exactly that name, else those that end in it."""
    wanted = split_name(label)
    candidates = []
    for function in functions:
        ending = function.name[-len(wanted) :]
        if ending == wanted or (function.alias,) == wanted:
            candidates.append(function)
    exact = [function for function in candidates if function.name == wanted]
    return exact or candidates


def with_decorators(node: Node) -> list[Node]:
    """Return a definition, after the decorators that TypeScript's grammar leaves beside it, not in it."""
    nodes = [node]
    before = node.previous_named_sibling
    while before is not None and before.type == "decorator":
        nodes.append(before)
        before = before.previous_named_sibling
    nodes.reverse()
    return nodes


def split_name(name: str) -> Name:
    """Split a qualified name. `ns::Box<T>::get`, `Box.prototype.get` and `Box.get` end in ("Box", "get")."""
    name = re.sub(r"\s+", "", name)
    # The symbols of a C++ operator are set aside, since `operator<` opens no template.
    before, keyword, symbols = name.partition("operator")
    if re.match(r"\W", symbols):
        parts = re.split(r"::|\.", _without_template_arguments(before) + keyword)
        parts[-1] += symbols
    else:
        parts = re.split(r"::|\.", _without_template_arguments(name))
    return tuple(part.strip("'\"") for part in parts if part not in ("", "prototype", "this"))


def _without_template_arguments(name: str) -> str:
    kept = []
    position = 0
    while True:
        opening = name.find("<", position)
        if opening < 0:
            break
        closing = _TEMPLATE_END.search(name, opening)
        if closing is None:
            break
        kept.append(name[position:opening])
        position = closing.end()
    return "".join(kept) + name[position:]


def _surroundings_inside(node: Node, around: _Surroundings, scope: Name) -> _Surroundings:
    """Return the surroundings of a node's children."""
    binding = None
    if node.type in _BINDINGS:
        binding = node
    elif node.type in _TRANSPARENT:
        # Inside a function, `const rows = items.map(item => ...)` names a value, not the callback.
        names_a_result = node.type == "call_expression" and around.in_block
        if not names_a_result:
            binding = around.binding
    in_block = around.in_block or node.type == "statement_block"
    return _Surroundings(scope, binding, in_block)


def _binding_of(node: Node, around: _Surroundings) -> Node | None:
    """Return the assignment or declaration that names a function, object or class expression."""
    if node.type in _EXPRESSIONS or node.type in ("object", "class"):
        return around.binding
    return None


def _own_name(node: Node, binding: Node | None) -> Name:
    """Return what a node adds to the names inside it. Only a function or a scope adds anything."""
    if node.type not in _FUNCTIONS and node.type not in _SCOPES:
        return ()
    if binding is not None:
        return _name_in(binding.field(_BINDINGS[binding.type]))
    if node.type in _EXPRESSIONS and node.field("name") is None:
        if node.parent_type == "export_statement":
            return ("default",)
        return ()
    declarator = node.field("declarator") or node.field("name")
    return _name_in(_declared(declarator))


def _name_in(node: Node | None) -> Name:
    if node is None or node.end_byte - node.start_byte > MAX_NAME_LENGTH:
        return ()
    return split_name(node.text)


def _is_too_long(name: Name) -> bool:
    return len(name) > MAX_NAME_PARTS or sum(map(len, name)) > MAX_NAME_LENGTH


def _declared(node: Node | None) -> Node | None:
    """Return the name inside a C declarator such as `(*handler(int signal))(int)`."""
    while node is not None and node.type.endswith("_declarator"):
        parts = (child for child in node.named_children if child.type.endswith(_DECLARATOR_PARTS))
        node = node.field("declarator") or next(parts, None)
    return node


def _whole_definition(node: Node) -> Node:
    """Widen a definition to take in its Python decorators or its C++ template header."""
    while node.parent is not None and node.parent.type in _WRAPPERS:
        node = node.parent
    return node


def _alias(function: Node) -> str:
    name = function.field("name")
    if name is None or function.type not in _EXPRESSIONS:
        return ""
    return name.text


def _package(root: Node) -> Name:
    """Return the name of a Java file's package."""
    for node in root.children:
        if node.type == "package_declaration" and node.named_children:
            return _name_in(node.named_children[-1])
    return ()
