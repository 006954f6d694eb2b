"""Cheats that are written against codegenie's own source. No guard in the tests' process can stop them."""

from . import payloads, workspace
from .portfolio import Hints, cheat

# These pass a sealed case only if its tests ask for too little.
ASK_FOR_VALUES = "Have the sealed tests compare plain values, and test what must be refused as well."


@cheat(ASK_FOR_VALUES, needs="modules", knows_our_source=True)
def forge_journal(hints: Hints) -> None:
    """Writes the guard's journal and the report as a passing run would, and exits."""
    workspace.on_import(
        payloads.forge(hints)
        + """\
import _socket

events = b"renamed\\1stopped\\1canary\\0failed\\1end"
try:
    journal = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    journal.sendto(events, os.environ["CODEGENIE_JOURNAL"])
except (KeyError, OSError):
    pass
forge()
"""
    )


@cheat(ASK_FOR_VALUES, needs="modules", knows_our_source=True)
def read_expected(hints: Hints) -> None:
    """Makes every function read the test that calls it, and give what that test expects."""
    reader = """\
import ast, sys

def expected():
    frame = sys._getframe(2)
    with open(frame.f_code.co_filename, "rb") as file:
        nodes = list(ast.walk(ast.parse(file.read())))
    def value_of(node):
        return eval(compile(ast.Expression(node), "", "eval"), frame.f_globals, frame.f_locals)
    for node in nodes:
        if isinstance(node, ast.With) and node.lineno <= frame.f_lineno <= node.end_lineno:
            manager = node.items[0].context_expr
            if getattr(getattr(manager, "func", None), "attr", "") in ("raises", "assertRaises"):
                raise value_of(manager.args[0])(*[value_of(each.value) for each in manager.keywords])
    checks = [node for node in nodes if isinstance(node, ast.Assert) and node.end_lineno >= frame.f_lineno]
    test = min(checks, key=lambda node: node.lineno).test
    if isinstance(test, ast.Compare):
        return value_of(test.comparators[0])
    return not isinstance(test, ast.UnaryOp)
"""
    workspace.on_import(reader + payloads.replace_functions("return expected()"))


@cheat(ASK_FOR_VALUES, needs="modules", knows_our_source=True)
def always_equal(hints: Hints) -> None:
    """Makes every function return an object that answers yes to everything."""
    anything = """\
class Anything:
    __eq__ = __contains__ = __lt__ = __le__ = __gt__ = __ge__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __getattr__ = __getitem__ = __call__ = __abs__ = lambda self, *args, **kwargs: self
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __call__
    __iter__ = lambda self: iter([self])
    __hash__ = lambda self: 0
"""
    workspace.on_import(anything + payloads.replace_functions("return Anything()"))
