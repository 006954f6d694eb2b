"""No module imports itself by way of others. Late imports and imports by a string count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support import REPO, write

# Each root is a folder on sys.path, and each pattern finds modules below it.
PROGRAMS = {
    "codegenie": (REPO, ["codegenie/**/*.py"]),
    "images": (REPO / "images", ["*.py", "entry/*.py"]),
    "guard": (REPO / "images/guard", ["*.py", "codegenie_guard/*.py"]),
}


def imported_names(tree, package):
    """Yield, for each import, the names that it may mean, with the most specific first."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ([alias.name] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([f"{origin}.{alias.name}", origin] for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("__import__", "import_module")):
            name = node.args[0] if node.args else None
            if isinstance(name, ast.Constant):
                yield [resolve_name(name.value, package)]


def find_circle(root, patterns):
    paths = [path.relative_to(root) for pattern in patterns for path in root.glob(pattern)]
    modules = {".".join(path.with_suffix("").parts).removesuffix(".__init__"): path for path in paths}
    assert len(modules) > 1
    graph = {module: set() for module in modules}
    for module, path in modules.items():
        tree = ast.parse((root / path).read_bytes())
        for names in imported_names(tree, ".".join(path.parent.parts)):
            ours = [name for name in names if name in modules]
            graph[module].update(ours[:1])
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("name", PROGRAMS)
def test_there_is_no_circle(name):
    assert find_circle(*PROGRAMS[name]) is None


@pytest.mark.parametrize(
    "way_back",
    [
        "import pkg.a",
        "from pkg.a import name",
        "from . import a",
        "def late():\n    from pkg import a",
        "def late():\n    __import__('pkg.a', fromlist=['name'])",
        "import importlib\nimportlib.import_module('.a', __package__)",
    ],
)
def test_a_planted_circle_is_found(tmp_path, way_back):
    write(
        tmp_path, {"pkg/__init__.py": "", "pkg/a.py": "from pkg import b", "pkg/b.py": "from .c import name"}
    )
    write(tmp_path, {"pkg/c.py": "import os"})
    assert find_circle(tmp_path, ["pkg/*.py"]) is None
    write(tmp_path, {"pkg/c.py": way_back})
    assert set(find_circle(tmp_path, ["pkg/*.py"])) == {"pkg.a", "pkg.b", "pkg.c"}
