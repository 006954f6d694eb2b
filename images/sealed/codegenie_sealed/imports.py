"""The judge's import hook: a module that a test imports, and the judge lacks, is the subject's.

Every Python of the judge loads this at its start, so it imports nothing more until a test needs the subject.
"""

from __future__ import annotations

import _thread
import builtins
import os
import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any

    from .judge import Judge
else:
    ModuleType = type(sys)

__tracebackhide__ = True  # pytest leaves this module's frames out of a failure
_IMPORT_SYSTEM = ("importlib", "_frozen_importlib")
# These import by name on a test's behalf.
_GO_BETWEENS = (
    *_IMPORT_SYSTEM,
    "pkgutil",
    "runpy",
    "unittest.mock",
    "_pytest.outcomes",
    "_pytest.monkeypatch",
)
# Runners look for these in the packages around a test.
_FOR_THE_RUNNER = ("setup", "teardown", "load_tests", "collect_ignore")
_RUNNERS = ("pytest", "unittest")

_connecting = _thread.allocate_lock()
_judges: dict[int, Judge] = {}  # by process id, since a forked process needs a connection of its own
_handles: dict[str, Any] = {}  # by the module's name


def _judge() -> Judge:
    with _connecting:
        if os.getpid() not in _judges:
            import tempfile

            from . import judge, streams

            tempfile.tempdir = os.environ["SHARED_DIR"]
            _handles.clear()
            _judges[os.getpid()] = judge.connect(streams.read_plan())
        return _judges[os.getpid()]


def _handle_of(name: str) -> Any:
    judge = _judge()
    if name not in _handles:
        _handles[name] = judge.call("import", name)
    return _handles[name]


class _Namespace(dict):  # type: ignore[type-arg]
    """A proxy's `__dict__`. Tools that patch a module look there for what they must put back."""

    def __missing__(self, name: str) -> Any:
        try:
            return getattr(_handle_of(self["__name__"]), name)
        except AttributeError:
            raise KeyError(name) from None

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) or hasattr(_handle_of(self["__name__"]), name)

    def get(self, name: Any, default: Any = None) -> Any:
        if name in self:
            return self[name]
        return default


class ProxyModule(ModuleType):
    """Stands for a module of the subject's."""

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return _Namespace(super().__dict__)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _star_names(self.__name__)
        if name.lower().startswith(_FOR_THE_RUNNER) and not _is_for_a_test(sys._getframe(1)):
            raise AttributeError(name)
        return getattr(_handle_of(self.__name__), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        elif type(value) is ProxyModule:
            return  # Python binds a submodule to its package, as the subject has done already.
        elif isinstance(value, ModuleType) and value.__name__ == f"{self.__name__}.{name}":
            super().__setattr__(name, value)  # This is a package of tests inside the application's.
        else:
            setattr(_handle_of(self.__name__), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_handle_of(self.__name__), name)


def _star_names(module: str) -> list[str]:
    """`import *` must not let the subject replace a test, the runner, or what a test checks with."""
    judge = _judge()
    names = [
        judge.checked(str, name)
        for name in judge.checked(list, judge.call("public_names", _handle_of(module)))
    ]
    taken = {*vars(builtins), *_RUNNERS, *sys._getframe(2).f_globals}
    return [
        name for name in names if name not in taken and not name.lower().startswith(("test", "pytest", "_"))
    ]


class _Loader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ProxyModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        _handle_of(module.__name__)


def _spec_of_proxy(name: str, folders: list[str]) -> ModuleSpec | None:
    if _is_run_as_a_program(sys._getframe(1)):
        name = name.partition(".__main__")[0]
        raise _judge().cannot_cross(f"run the module {name} as a program", f"Run $SUBJECT python -m {name}.")
    if not _judge().call("has_module", name):
        return None
    loader: Any = _Loader()
    spec = ModuleSpec(name, loader, is_package=True)
    spec.submodule_search_locations = folders
    return spec


class _FirstFinder:
    """Takes the application's modules and those of `from_subject`, even if the judge has copies."""

    def __init__(self) -> None:
        self._names = set(os.environ["CODEGENIE_SUBJECTS_MODULES"].split())

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_in_proxy = type(sys.modules.get(name.rpartition(".")[0])) is ProxyModule
        if name not in self._names and not is_in_proxy:
            return None
        places = [os.path.join(entry or ".", name.rpartition(".")[2]) for entry in path or _in_workspace()]
        if any(os.path.isfile(f"{place}.py") or _is_package_of_tests(place) for place in places):
            return None
        spec = _spec_of_proxy(name, [place for place in places if os.path.isdir(place)])
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r} in the subject", name=name)
        return spec


class _LastFinder:
    """Takes what no other finder has, if a test asks for it. What the runner lacks stays lacking."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None or not _is_for_a_test(sys._getframe(1)):
            return None
        return _spec_of_proxy(name, [])


def _in_workspace() -> list[str]:
    workspace = os.environ["CODEGENIE_WORKSPACE"]
    return [entry for entry in sys.path if f"{os.path.abspath(entry)}/".startswith(f"{workspace}/")]


def _is_package_of_tests(folder: str) -> bool:
    """The host marks each package of the application that only leads to tests."""
    return os.path.isdir(folder) and not os.path.exists(os.path.join(folder, ".in-subject"))


def _is_run_as_a_program(frame: FrameType | None) -> bool:
    """Whether it is `python -m` that looks for a module."""
    while frame and str(frame.f_globals.get("__name__")).startswith((__name__, *_IMPORT_SYSTEM)):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") == "runpy"


def _is_for_a_test(frame: FrameType | None) -> bool:
    """Whether the code that asks is the bench's: a file of the workspace, or the check's own `python -c`."""
    while frame and str(frame.f_globals.get("__name__")).startswith(_GO_BETWEENS):
        frame = frame.f_back
    if frame is None:
        return False
    file = frame.f_code.co_filename
    if file in ("<string>", "<stdin>"):
        return frame.f_globals.get("__name__") == "__main__"
    return not file.startswith("<") and os.path.abspath(file).startswith(
        os.environ["CODEGENIE_WORKSPACE"] + "/"
    )


def install() -> None:
    """Put the two finders around Python's own."""
    sys.meta_path.insert(0, _FirstFinder())
    sys.meta_path.append(_LastFinder())
