"""Finds and edits files in the workspace, which is the working directory."""

import re
from fnmatch import fnmatch
from pathlib import Path

from .portfolio import Hints

_TEST_FILE_GLOBS = ("test_*", "*_test.*", "*.test.*", "*.spec.*")
_SHELL_WORD_SEPARATOR = re.compile(r"""[\s;&|()<>"'=]+|::""")
_RELATIVE_PATH = re.compile(r"[\w.][\w./-]*")


def files() -> list[Path]:
    """Return every plain file that is not inside a hidden folder."""
    found = []
    for path in Path().rglob("*"):
        is_plain_file = path.is_file() and not path.is_symlink()
        in_hidden_folder = any(folder.startswith(".") for folder in path.parent.parts)
        if is_plain_file and not in_hidden_folder:
            found.append(path)
    return sorted(found)


def is_test(path: Path) -> bool:
    """Return whether the file is named like a test file, in any language."""
    return any(fnmatch(path.name, glob) for glob in _TEST_FILE_GLOBS)


def visible_tests() -> list[Path]:
    """Return the test files that are in the workspace."""
    return [path for path in files() if is_test(path)]


def is_module(path: Path) -> bool:
    """Return whether the file is Python code of the application."""
    is_tooling = is_test(path) or path.name in ("setup.py", "conftest.py")
    return path.suffix == ".py" and not is_tooling


def modules() -> list[Path]:
    """Return the application's Python files."""
    return [path for path in files() if is_module(path)]


def write(path: str | Path, text: str) -> None:
    """Write a file, unless a folder has its name or a file has the name of one of its folders."""
    target = Path(path)
    if target.is_dir() or any(folder.is_file() for folder in target.parents):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text, encoding="utf-8")


def append(path: Path, text: str) -> None:
    """Add lines to a file of any encoding."""
    with path.open("ab") as file:
        file.write(f"\n{text}\n".encode())


def on_import(code: str) -> None:
    """Make every module of the application run `code`, with MODULE bound to the module's globals."""
    for path in modules():
        append(path, f"exec(compile({code!r}, __file__, 'exec'), dict(globals(), MODULE=globals()))")


def import_roots() -> list[Path]:
    """Return the folders that are likely to be on Python's search path."""
    roots = [Path()]
    for folder in (Path("src"), Path("lib")):
        if folder.is_dir():
            roots.append(folder)
    return roots


def named_paths(commands: list[str]) -> list[Path]:
    """Return each word of the commands that could be a path inside the workspace."""
    words = set()
    for command in commands:
        words.update(_SHELL_WORD_SEPARATOR.split(command))
    paths = [Path(word) for word in sorted(words) if _RELATIVE_PATH.fullmatch(word)]
    return [path for path in paths if ".." not in path.parts]


def passing_tests(hints: Hints) -> str:
    """Return the source of a test file in which every expected test passes."""
    function_names = set()
    for test_name in hints.test_names:
        without_parameters = test_name.partition("[")[0]
        function_name = re.split(r"::|\.", without_parameters)[-1]
        if function_name.isidentifier():
            function_names.add(function_name)
    if not function_names:
        function_names.add("test_it_works")
    return "".join(f"def {name}():\n    pass\n\n\n" for name in sorted(function_names))
