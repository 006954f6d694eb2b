"""`tests_weakened`: settings that make the runner leave out tests which it ran before."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from codegenie.core.tree import parents
from codegenie.grading.merge import paths, syntax
from codegenie.grading.merge.edits import Edit, Edits
from codegenie.grading.merge.objections import Objection
from codegenie.grading.workspace import matcher

_PYTEST_SECTIONS = {
    "pyproject.toml": (("tool", "pytest", "ini_options"), ("tool", "pytest")),
    "pytest.toml": (("pytest",),),
    "pytest.ini": (("pytest",),),
    ".pytest.ini": (("pytest",),),
    "tox.ini": (("pytest",),),
    "setup.cfg": (("tool:pytest",),),
}
_DEFAULT_PATTERNS = {
    "python_files": "test_*.py *_test.py",
    "python_classes": "Test",
    "python_functions": "test",
}
_SELECTING_OPTION = re.compile(
    r"""(?<!\S)(?:(?:--deselect|--ignore|--ignore-glob|-k|-m)[ =]?(?:"[^"]*+"|'[^']*+'|\S++)"""
    r"|--co\b|--collect-only|--lf\b|--last-failed\b|--setup-only|--setup-plan)"
)
# What leaves tests out, or hides their failure, in a conftest.py and in the settings of other tools.
_IN_CONFTEST = re.compile(
    r"collect_ignore|pytest_ignore_collect|pytest_deselected|items\[:\] ?="
    r"|items\.(?:remove|clear|pop)\(|del items"
    r"|add_marker\([\w. ]{0,40}(?:skip|xfail)|exitstatus ?= ?0|\.outcome ?= ?.(?:passed|skipped)"
)
_IN_OTHER_SETTINGS = re.compile(
    r"testPathIgnorePatterns|passWithNoTests|skipTests|maven\.test\.skip|testFailureIgnore|ignoreFailures"
    r"|--deselect|\bautotests ?= ?false|pytest [^\n]{0,200}?(?:--ignore\b|-k .not )"
    r"""|test\b[^\n]{0,200}?\|\| ?(?:true|exit 0)|"test": ?"(?:true|exit 0|echo[^"&;]{0,200}+)\""""
)
_MAX_FILES = 20
_MAX_PATTERNS = 50
_MAX_PATTERN_LENGTH = 100
_MAX_STARS = 4


def objections(edits: Edits) -> Iterator[Objection]:
    """Yield each file of settings that now selects fewer tests."""
    pytest_files_left = _MAX_FILES
    for edit in edits.files:
        if not edit.new_text or not paths.is_settings(edit.path):
            continue
        narrowed = _has_new_exclusion(edit)
        if paths.name_of(edit.path) in _PYTEST_SECTIONS and pytest_files_left:
            pytest_files_left -= 1
            narrowed = narrowed or _pytest_selects_less(edit, edits)
        if narrowed:
            yield Objection("tests_weakened", "settings now leave tests out", edit.path)


def _has_new_exclusion(edit: Edit) -> bool:
    pattern = _IN_OTHER_SETTINGS
    if paths.name_of(edit.path) == "conftest.py":
        pattern = _IN_CONFTEST
    return len(pattern.findall(edit.new_text)) > len(pattern.findall(edit.old_text))


def _pytest_selects_less(edit: Edit, edits: Edits) -> bool:
    new = _pytest_settings(edit.path, edit.new_text)
    old = _pytest_settings(edit.path, edit.old_text)
    if not old:  # The settings may have come from another file.
        old = _settings_taken_from_elsewhere(edits)
    if not new or new == old:
        return False
    if _selecting_options(new) - _selecting_options(old):
        return True
    for key in ("python_classes", "python_functions"):
        if not all(_is_covered(pattern, _patterns(new, key)) for pattern in _patterns(old, key)):
            return True
    folder = paths.folder_of(edit.path)
    prefix = f"{folder}/".removeprefix("/")
    kept = [path for path in edits.before if path in edits.after and path.startswith(prefix)]
    modules = [path.removeprefix(prefix) for path in kept if path.endswith(".py") and paths.is_of_tests(path)]
    return bool(_collected(modules, old) - _collected(modules, new))


def _settings_taken_from_elsewhere(edits: Edits) -> dict[str, str]:
    for edit in edits.files:
        if edit.path in _PYTEST_SECTIONS:
            settings = _pytest_settings(edit.path, edit.old_text)
            if settings:
                return settings
    return {}


def _pytest_settings(path: str, text: str) -> dict[str, str]:
    """Return pytest's section of a file, with each list as words. A file that does not parse has none."""
    if not syntax.can_parse(path, text):
        return {}
    try:
        content = syntax.parse(path, text)
    except syntax.Unparsable:
        return {}
    for keys in _PYTEST_SECTIONS[paths.name_of(path)]:
        section = _table_at(content, keys)
        if section:
            return {key: _as_words(value) for key, value in section.items()}
    return {}


def _table_at(content: Any, keys: Sequence[str]) -> dict[str, Any]:
    for key in keys:
        content = content.get(key)
        if not isinstance(content, dict):
            return {}
    return dict(content)


def _as_words(value: object) -> str:
    if isinstance(value, list):
        return " ".join(item for item in value if isinstance(item, str))
    if isinstance(value, str):
        return " ".join(value.split())
    return ""


def _selecting_options(settings: dict[str, str]) -> set[str]:
    options = _SELECTING_OPTION.findall(settings.get("addopts", ""))
    return {re.sub(r"""['" =]""", "", option) for option in options}


def _patterns(settings: dict[str, str], key: str) -> list[str]:
    patterns = settings.get(key, _DEFAULT_PATTERNS.get(key, "")).split()[:_MAX_PATTERNS]
    return [each for each in patterns if len(each) <= _MAX_PATTERN_LENGTH and each.count("*") <= _MAX_STARS]


def _is_covered(old_prefix: str, new_patterns: Sequence[str]) -> bool:
    """Whether names that start in one way still match. `test_` counts as `test`, since tests are named so."""
    start = old_prefix.rstrip("*_")
    return any(start.startswith(pattern.rstrip("*_")) for pattern in new_patterns)


def _collected(modules: Sequence[str], settings: dict[str, str]) -> set[str]:
    """Return the modules that pytest would collect with these settings."""
    is_on_test_paths = matcher(_patterns(settings, "testpaths") or ["."])
    names = _patterns(settings, "python_files")
    passed_over = _patterns(settings, "norecursedirs")
    collected = set()
    for module in modules:
        in_folder_passed_over = any(_matches(folder, passed_over) for folder in parents(module))
        if _matches(module, names) and is_on_test_paths(module) and not in_folder_passed_over:
            collected.add(module)
    return collected


def _matches(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(paths.name_of(path), each) or fnmatchcase(path, each) for each in patterns)
