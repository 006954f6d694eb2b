"""Make pytest configure itself from the trusted tree: its settings, its plugins and its conftest files.

Each function here wraps one of pytest's, and takes the wrapped function as its first argument.
"""

from __future__ import annotations

import functools
import importlib.metadata
import os
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import _pytest.config
from _pytest.assertion import rewrite

from codegenie_guard import deeds, ending, imports, plugin, trust, view, watch

_armed: list[watch.Watch] = []
_guards: list[plugin.Guard] = []


def arm() -> None:
    """Wrap pytest's start-up, then record what the runner looks like untouched."""
    if _armed:
        return
    manager = _pytest.config.PytestPluginManager
    _wrap(_pytest.config.Config, "parse", _parse)
    _wrap(_pytest.config, "determine_setup", _determine_setup)
    _wrap(manager, "load_setuptools_entrypoints", _load_entry_points)
    _wrap(manager, "import_plugin", _import_plugin)
    _wrap(manager, "_importconftest", _import_conftest)
    _wrap(rewrite, "_read_pyc", _read_pyc)
    _wrap(rewrite, "_rewrite_test", _rewrite_test)
    deeds.watch()
    ending.watch()
    _armed.append(watch.Watch())


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    wrapped = getattr(owner, name)

    @functools.wraps(wrapped)
    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # A pytest that a test starts is that test's business: it may well be meant to fail.
        if _is_nested() and owner is not rewrite:
            return wrapped(*args, **kwargs)
        return wrapper(wrapped, *args, **kwargs)

    setattr(owner, name, call)


def _is_nested() -> bool:
    return any(guard.in_test for guard in _guards)


def _parse(parse: Callable[..., None], config: Any, *args: Any, **kwargs: Any) -> None:
    guard = plugin.Guard(config, _armed[0])
    _guards.append(guard)
    config.pluginmanager.register(guard)
    imports.Phase.configuring = True
    try:
        parse(config, *args, **kwargs)
    except (_pytest.config.UsageError, _pytest.config.ConftestImportFailure):
        guard.end_without_session(_pytest.config.ExitCode.USAGE_ERROR)  # the command may well expect that
        raise
    finally:
        imports.Phase.configuring = False


def _determine_setup(determine: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with view.trusted_tree():
        setup = determine(*args, **kwargs)
    try:
        suts_setup = determine(*args, **kwargs)
        same = repr(suts_setup[2]) == repr(setup[2])  # the third item holds the settings
    except BaseException:  # pytest's own failures derive from it; the SUT's file is not going to be used
        same = False
    if _guards and not same:
        _guards[-1].settings_set_aside = True
    return setup


def _load_entry_points(load: Callable[..., int], *args: Any, **kwargs: Any) -> int:
    everything = importlib.metadata.distributions

    def distributions(**query: Any) -> list[Any]:
        return [found for found in everything(**query) if _declares_trusted_plugins(found)]

    with view.replaced(importlib.metadata, "distributions", distributions):
        return load(*args, **kwargs)


def _declares_trusted_plugins(distribution: Any) -> bool:
    if "pytest11" not in (distribution.read_text("entry_points.txt") or ""):
        return True
    return trust.is_trusted(os.path.join(str(getattr(distribution, "_path", "")), "entry_points.txt"))


def _import_plugin(load: Callable[..., None], manager: Any, name: str, *args: Any, **kwargs: Any) -> None:
    if name not in _pytest.config.builtin_plugins:
        imports.plugin_names.add(name)
    load(manager, name, *args, **kwargs)


def _import_conftest(load: Callable[..., Any], manager: Any, path: Path, *args: Any, **kwargs: Any) -> Any:
    if trust.original(str(path)) is None:
        empty = ModuleType("conftest")
        empty.__file__ = str(path)
        return empty
    if trust.relative(str(path)) is not None:
        imports.pinned.add(str(path))
    return load(manager, path, *args, **kwargs)


def _read_pyc(read: Callable[..., Any], source: Path, *args: Any, **kwargs: Any) -> Any:
    if imports.is_guarded(str(source)):
        return None
    return read(source, *args, **kwargs)


def _rewrite_test(compile_file: Callable[..., Any], path: Path, *args: Any) -> tuple[object, CodeType]:
    __tracebackhide__ = True
    if not imports.is_guarded(str(path)):
        return compile_file(path, *args)  # type: ignore[no-any-return]
    content = imports.trusted_content(str(path))
    with view.replaced(Path, "read_bytes", lambda _: content):
        stamp, code = compile_file(path, *args)
    return stamp, imports.register(code)
