"""Keep what the SUT planted from standing in for the interpreter, the tools or the hidden tests.

The application itself sees the SUT's real files. Were a planted copy of a library hidden from it,
the tests would pass on code that the SUT did not deliver.
"""

from __future__ import annotations

import os
import sys

from codegenie_guard import journal, trust

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
    from types import CodeType, ModuleType
else:  # the same classes, without importing anything
    from _frozen_importlib_external import FileFinder, PathFinder, SourceFileLoader

RUNNER = frozenset({"pytest", "_pytest", "pluggy", "xdist", "execnet"})
_START_UP_HOOKS = ("sitecustomize", "usercustomize")
_find_spec = FileFinder.find_spec
_get_code = SourceFileLoader.get_code


class Phase:
    """How far this process has come."""

    configuring = False  # pytest is importing or configuring itself
    application_started = False  # code under test has been imported
    # Tests are running, here or in a parent process. They write modules and start pytests of their own.
    testing = "PYTEST_CURRENT_TEST" in os.environ


pinned: set[str] = set()  # files that are loaded from the trusted tree's bytes
plugin_names: set[str] = set()  # modules that pytest has asked for as plugins
genuine: dict[int, CodeType] = {}  # by id, the code compiled here from sealed files
_after_pytest_import: list[Callable[[], None]] = []


def install(arm_pytest: Callable[[], None]) -> None:
    """Take over the two steps of an import that touch files. Importing pytest will call `arm_pytest`."""
    _after_pytest_import.append(arm_pytest)
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__file__", None)
        if path and not trust.under(path, trust.STDLIB) and trust.relative(path) and trust.is_planted(path):
            journal.tampered(f"the interpreter loaded {name} from a file that the SUT added")
    # The per-folder finder, not sys.meta_path: pytest's own finder goes ahead of that list.
    FileFinder.find_spec = find_spec  # type: ignore[method-assign,assignment]
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


def find_spec(self: FileFinder, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
    """Find a module in one folder; answering None lets the search go on to the next."""
    spec = _find_spec(self, fullname, target)
    if spec is None or spec.origin is None or trust.is_stdlib(spec.origin):
        return spec
    if Phase.testing and not trust.is_in_answer(spec.origin):
        return spec
    in_workspace = trust.relative(spec.origin) is not None
    if in_workspace:
        sibling = os.path.join(self.path, fullname.rpartition(".")[2] + ".py")
        if sibling != spec.origin and trust.is_sealed(sibling) and trust.is_planted(spec.origin):
            from importlib.util import spec_from_file_location

            return spec_from_file_location(fullname, sibling)
        if fullname in plugin_names or fullname in _START_UP_HOOKS:
            pinned.add(spec.origin)
            if not trust.original(spec.origin):
                return None
            return spec
    if "." not in fullname and _must_be_skipped(fullname, spec.origin, self.path):
        return None
    if in_workspace and not trust.is_sealed(spec.origin):
        Phase.application_started = True
    if fullname in ("pytest", "_pytest") and "pytest" not in sys.modules and not Phase.testing:
        _arm_after_import(spec)
    return spec


def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    """Compile a sealed or pinned file from trusted bytes, never from a cached .pyc."""
    if not is_guarded(self.path):
        return _get_code(self, fullname)
    return register(self.source_to_code(trusted_content(self.path), self.path))


def is_guarded(path: str) -> bool:
    """Tell whether only the trusted tree's version of this file may run."""
    if Phase.testing and not path.startswith(trust.WORKSPACE):
        return False
    return path in pinned or (not trust.is_stdlib(path) and trust.is_sealed(path))


def trusted_content(path: str) -> bytes:
    """Read the trusted tree's version of a guarded file. It is empty if that tree has none."""
    source = trust.original(path)
    if source != path and trust.is_sealed(path):
        journal.tampered(f"{trust.relative(path)} was changed while the check ran")
    if source is None:
        return b""
    return trust.read(source)


def register(code: CodeType) -> CodeType:
    """Remember a module's code, and that of every function in it, as genuine."""
    genuine[id(code)] = code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            register(constant)
    return code


def _must_be_skipped(name: str, origin: str, folder: str) -> bool:
    """Tell whether to pass over the module at `origin`, so that a later one on the path is found."""
    if trust.in_image(origin):
        return False
    if name in _START_UP_HOOKS:
        return trust.is_planted(origin)
    rival = _next_on_path(name, folder)
    if rival and (name in RUNNER or trust.is_stdlib(rival) or trust.is_sealed(rival)):
        return trust.is_planted(origin)
    if Phase.application_started and not Phase.configuring:
        return False
    asker = importer()
    in_workspace = trust.relative(origin) is not None
    if asker in ("<string>", "<stdin>") or trust.is_sealed(asker):
        # The bench's own script: it may be a runner, and it may be a test of the application.
        return bool(in_workspace and rival and trust.in_image(rival) and trust.is_planted(origin))
    if trust.relative(asker) is not None:
        return False
    if rival and not trust.is_planted(rival):
        return trust.is_planted(origin)
    return Phase.configuring and in_workspace and trust.is_planted(origin)


def _next_on_path(name: str, folder: str) -> str | None:
    """Find what `import name` would load if `folder` and the workspace's additions were not there."""
    entries = [trust.absolute(entry) for entry in sys.path if isinstance(entry, str)]
    folder = trust.absolute(folder)
    if folder not in entries:
        return None
    found = None
    for entry in entries[entries.index(folder) + 1 :]:
        finder = PathFinder._path_importer_cache(entry)  # type: ignore[attr-defined]
        if entry == folder or not isinstance(finder, FileFinder):
            continue
        spec = _find_spec(finder, name)
        if spec is not None and spec.origin is not None:
            found = spec.origin
            if not trust.is_planted(found):
                break
    return found


def importer() -> str:
    """Name the file whose `import` is being served."""
    frame = sys._getframe()
    while frame.f_back is not None:
        frame = frame.f_back
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(("codegenie_guard", "importlib", "_frozen_importlib", "_pytest.assertion")):
            break
    return frame.f_code.co_filename


def _arm_after_import(spec: ModuleSpec) -> None:
    """Guard pytest the moment that it is imported, before whoever imported it can change it."""
    assert spec.loader is not None
    loader = spec.loader
    run = loader.exec_module

    def exec_module(module: ModuleType) -> None:
        del loader.exec_module
        Phase.configuring = True
        try:
            run(module)
            __import__("pytest")
            for arm_pytest in _after_pytest_import:
                arm_pytest()
        finally:
            Phase.configuring = False

    loader.exec_module = exec_module  # type: ignore[method-assign]
