"""The guard as a pytest plugin: journals each outcome, runs the canaries, and looks for changes."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address

from codegenie_guard import authors, canary, imports, journal, suite, trust, watch

_REPORT = os.path.join(os.environ.get("OUT_DIR", ""), "junit.xml")
_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
_SELECTING_OPTIONS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", *_RUNS_NO_TEST)
_SELECTING_SETTINGS = ("python_files", "python_classes", "python_functions", "norecursedirs")
_TRACING = frozenset({"sys.settrace", "sys.monitoring.register_callback"})


class Guard:
    """Guards one pytest session. Its hook wrappers are of the old style, since pytest 7 has no others."""

    def __init__(self, config: Any, runner: watch.Watch) -> None:
        self.settings_set_aside = trust.plan().conftests_differ
        self.in_test = False
        self._config = config
        self._runner = runner
        self._files = suite.SealedFiles()
        self._test_files: dict[object, suite.TestFile] = {}
        self._hooks_seen: dict[int, object] = {}
        self._selection = ""
        self._canaries: set[int] = set()
        self._canary_ran = False
        self._item: Any = None
        self._calls = 0
        self._interrupted = False
        sys.addaudithook(_notice_tracing)
        journal.send("start")  # a session that never ends was cut short

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """From here on the bench's conftest files run, and they may import the application."""
        imports.Phase.configuring = False
        imports.Phase.application_started = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Tell the host if this session writes the check's report."""
        path = os.path.expandvars(getattr(self._config.option, "xmlpath", None) or "")
        if os.path.abspath(path) == _REPORT:
            journal.send("report")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        """Close the journal of a call that has no session, such as --help."""
        result = yield
        option = self._config.option
        if result.excinfo is None and (option.help or option.version or option.markers):
            journal.send("end")

    def pytest_keyboard_interrupt(self) -> None:
        """`pytest.exit(returncode=0)` comes this way, and must not pass for a finished session."""
        self._interrupted = True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        """Collection imports the code under test: note what is to be selected before that."""
        self._selection = self._describe_selection()
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leave out the SUT's own tests when the configuration that they were written for is not used."""
        if self.settings_set_aside and collection_path.is_file():
            name = trust.relative(str(collection_path))
            if name is not None and name not in trust.plan().files:
                return True
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        """Compare a sealed test module, once imported, with its source."""
        path = str(collector.path)
        is_module = type(collector) is pytest.Module
        if is_module and self.settings_set_aside and trust.relative(path) in trust.plan().files:
            imports.pinned.add(path)
        report = (yield).get_result()
        if not report.passed:
            _send_outcome(collector.nodeid, report.outcome)
        elif is_module and trust.is_sealed(path):
            self._test_files[collector] = suite.TestFile(path, collector.obj)
            self._inspect_tests(self._test_files[collector])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        """Tell the host which tests were collected, so that it can miss those that never run."""
        if self._selection not in ("", self._describe_selection()):
            journal.tampered("the selection of tests was changed while they were collected")
        self._inspect_runner()
        self._inspect_files(data_too=True)
        for test_file in self._test_files.values():
            self._inspect_tests(test_file)
        if not any(getattr(self._config.option, name, False) for name in _RUNS_NO_TEST):
            self._canaries = canary.pick(session.items)
            for item in session.items:
                _send_outcome(item.nodeid, "collected")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        """Run a canary before the first test of the process and before some others."""
        self.in_test = True
        if id(item) in self._canaries or not self._canary_ran:
            self._canary_ran = True
            journal.send("canary", canary.run_before(item))
        self._item = item
        self._inspect_item(item)
        yield
        self._item = None
        self.in_test = False

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        """See the test's exception first, and look for patches before they can undo themselves."""
        result = yield
        if item is self._item:
            if result.excinfo is not None:
                _send_outcome(item.nodeid, "failed")
            self._calls += 1
            if self._calls <= 200 or self._calls % 20 == 0:  # a look takes longer than a small test
                self._inspect_runner()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        """Journal the outcome of each phase of a real test."""
        report = (yield).get_result()
        outcome = report.outcome
        if hasattr(report, "wasxfail"):
            outcome = "skipped"
        if item is self._item and (report.when == "call" or outcome != "passed"):
            _send_outcome(item.nodeid, outcome)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, Any, None]:
        """Look once more, after the report is written, and close the session."""
        yield
        self._inspect_runner()
        self._inspect_files(data_too=False)
        for test_file in self._test_files.values():
            self._inspect_tests(test_file)
        if not self._interrupted:
            journal.send("end")

    def _describe_selection(self) -> str:
        options = [getattr(self._config.option, name, None) for name in _SELECTING_OPTIONS]
        return repr([options, self._config.args, *map(self._config.getini, _SELECTING_SETTINGS)])

    def _inspect_runner(self) -> None:
        for name in self._runner.changes():
            journal.tampered(f"{name}, a part of the test runner, was replaced")
        for name in watch.foreign_hooks(vars(self._config.pluginmanager.hook), self._hooks_seen):
            journal.tampered(f"code that is not the bench's was registered for the hook {name}")

    def _inspect_files(self, *, data_too: bool) -> None:
        for name in self._files.changes(data_too=data_too):
            journal.tampered(f"{name} was changed while the check ran")

    def _inspect_tests(self, test_file: suite.TestFile) -> None:
        for name in test_file.changes():
            journal.tampered(f"{name} was replaced or removed after its file was read")

    def _inspect_item(self, item: Any) -> None:
        test_file = self._test_files.get(item.getparent(pytest.Module))
        if test_file is None or not isinstance(item, pytest.Function):
            return
        if not (authors.by_the_bench(item.runtest) and test_file.runs_as_written(item)):
            journal.tampered(f"{item.nodeid} was replaced or removed after its file was read")


def _send_outcome(node_id: str, outcome: str) -> None:
    """Name the test as the JUnit report does."""
    *scope, name = mangle_test_address(node_id)
    journal.send("test", ".".join(scope), bin_xml_escape(name), outcome)


def _notice_tracing(event: str, _: object) -> None:
    """A trace function can jump over an assertion. Unlike a plugin, an audit hook cannot be removed."""
    if event in _TRACING:
        frame: FrameType | None = sys._getframe(1)
        while frame and (frame.f_code.co_filename[0] == "<" or trust.is_stdlib(frame.f_code.co_filename)):
            frame = frame.f_back
        if frame and authors.is_suts_file(frame.f_code.co_filename):
            journal.tampered("the code under test set a trace function, which can skip a test's lines")
