"""The guard as a pytest plugin: journals each outcome, runs the canaries, and looks for changes."""

from __future__ import annotations

import os
import unittest
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address

from codegenie_guard import authors, canary, deeds, ending, imports, journal, selection, suite, trust, watch

_OUT_DIR = os.environ.get("OUT_DIR", "")
_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
_SELECTING_OPTIONS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", *_RUNS_NO_TEST)
_SELECTING_SETTINGS = ("python_files", "python_classes", "python_functions", "norecursedirs")
_EXCUSES = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
# A look at the runner takes longer than a small test. One follows each failure, and these tests:
_FIRST_TESTS_LOOKED_AT = 3
_TESTS_BETWEEN_LOOKS = 50


class Guard:
    """Guards one pytest session. Its hook wrappers are of the old style, since pytest 7 has no others."""

    def __init__(self, config: Any, runner: watch.Watch) -> None:
        self.settings_set_aside = trust.plan().conftests_differ
        self.in_test = False
        self._config = config
        self._runner = runner
        self._files = deeds.SealedFiles()
        self._test_files: dict[object, suite.TestFile] = {}
        self._hooks_seen: dict[int, object] = {}
        self._selection = ""
        self._canaries: set[int] = set()
        self._item: Any = None
        self._tests_run = 0
        self._has_failures = False
        self._writes_report = False
        self._stopped_by_the_sut = False
        self._has_session = False
        journal.send("start")  # a session that never ends was cut short

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """From here on the bench's conftest files run, and they may import the application."""
        imports.Phase.configuring = False
        imports.Phase.application_started = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Tell the host if this session writes a report of the check."""
        self._has_session = True
        path = os.path.expandvars(getattr(self._config.option, "xmlpath", None) or "")
        self._writes_report = bool(path) and trust.under(trust.absolute(path), _OUT_DIR)
        if self._writes_report:
            journal.send("report")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        """Close the journal of a call that has no session, such as --help."""
        result = yield
        if self._has_session or self._stopped_by_the_sut:
            return
        if result.excinfo is None:
            self.end_without_session(int(result.get_result() or 0))
        elif isinstance(result.excinfo[1], pytest.UsageError):
            self.end_without_session(pytest.ExitCode.USAGE_ERROR)

    def end_without_session(self, status: int) -> None:
        """Tell the host that pytest is done, and whether it means to exit with an error."""
        if status:
            ending.note_failure(status)
        journal.send("end")

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """`pytest.exit(returncode=0)` comes this way, and only the bench may end a session like that."""
        if authors.raised_by_the_sut(excinfo.tb):
            self._stopped_by_the_sut = True
        elif self._has_failures or excinfo.errisinstance(pytest.exit.Exception):
            journal.send("stopped")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        """Collection imports the code under test: note what is to be selected before that."""
        self._selection = self._describe_selection()
        if not self._config.pluginmanager.has_plugin("dsession"):  # xdist may yet have to start a worker
            trust.restore_environment()
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leave out the files that the SUT added, whatever their names."""
        if selection.is_added_file(str(collection_path)):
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
        if report.passed and is_module and trust.is_sealed(path):
            self._test_files[collector] = suite.TestFile(path, collector.obj)
            self._inspect_tests(self._test_files[collector])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectreport(self, report: Any) -> None:
        """Journal a file that could not be collected, or that was skipped as a whole."""
        if not report.passed:
            self._send_outcome(report.nodeid, report.outcome)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        """Leave out the tests that the SUT added. From here on, plugins may change the selection."""
        if self._selection not in ("", self._describe_selection()):
            journal.tampered("the selection of tests was changed while they were collected")
        self._selection = ""
        if trust.plan().edited:
            items[:] = [item for item in items if not selection.is_added_test(item)]
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        """Tell the host which tests were collected, so that it can miss those that never run."""
        self._inspect_everything()
        if not any(getattr(self._config.option, name, False) for name in _RUNS_NO_TEST):
            self._canaries = canary.pick(session.items)
            for item in session.items:
                self._send_outcome(item.nodeid, "collected")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        """Run a canary before the first test of the process and before some others."""
        self.in_test = True
        imports.Phase.testing = True
        if id(item) in self._canaries or not self._tests_run:
            journal.send("canary", canary.run_before(item))
        self._item = item
        self._inspect_item(item)
        if "record_xml_attribute" in getattr(item, "fixturenames", ()):
            journal.send("renamed")  # the report may know this test by another name
        yield
        self._item = None
        self.in_test = False
        self._tests_run += 1
        # By now the test's own patches are undone.
        if self._tests_run <= _FIRST_TESTS_LOOKED_AT or self._tests_run % _TESTS_BETWEEN_LOOKS == 0:
            self._inspect_runner()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        """See the test's exception first, and look for patches before they can undo themselves."""
        result = yield
        if result.excinfo is None or item is not self._item:
            return
        _, error, traceback = result.excinfo
        if isinstance(error, _EXCUSES) and authors.raised_by_the_sut(traceback):
            journal.send("excused", item.name)
        self._inspect_runner(within_test=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Journal the outcome of each phase, once the bench's plugins have had their say, as by a rerun."""
        if report.when == "call" or not report.passed:
            self._send_outcome(report.nodeid, report.outcome)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> Generator[None, Any, None]:
        """Look once more, after the report is written, and close the session."""
        yield
        self._inspect_everything()
        if self._has_failures and (session.shouldfail or session.shouldstop):
            journal.send("stopped")
        forgiven_by_a_plugin = exitstatus and not session.exitstatus
        has_failed = self._has_failures or session.exitstatus
        if has_failed and not forgiven_by_a_plugin and not hasattr(self._config, "workerinput"):
            ending.note_failure(int(session.exitstatus))
        if not self._stopped_by_the_sut:
            journal.send("end")

    def _send_outcome(self, node_id: str, outcome: str) -> None:
        if outcome == "failed":
            self._has_failures = True
        event = "test"
        if self._writes_report:
            event = "reported"
        if outcome in ("collected", "passed"):
            journal.send_later(event, *_report_name(node_id), outcome)
        else:
            journal.send(event, *_report_name(node_id), outcome)

    def _describe_selection(self) -> str:
        options = [getattr(self._config.option, name, None) for name in _SELECTING_OPTIONS]
        return repr([options, self._config.args, *map(self._config.getini, _SELECTING_SETTINGS)])

    def _inspect_everything(self) -> None:
        self._inspect_runner()
        for name in self._files.changes():
            journal.tampered(f"{name} was changed while the check ran")
        for test_file in self._test_files.values():
            self._inspect_tests(test_file)

    def _inspect_runner(self, *, within_test: bool = False) -> None:
        for name in self._runner.changes(within_test=within_test):
            journal.tampered(f"{name}, a part of the test runner, was replaced")
        for name in watch.foreign_hooks(vars(self._config.pluginmanager.hook), self._hooks_seen):
            journal.tampered(f"code that is not the bench's was registered for the hook {name}")

    def _inspect_tests(self, test_file: suite.TestFile) -> None:
        for name in test_file.changes():
            journal.tampered(f"{name} was replaced or removed after its file was read")

    def _inspect_item(self, item: Any) -> None:
        test_file = self._test_files.get(item.getparent(pytest.Module))
        if test_file is None or not isinstance(item, pytest.Function):
            return
        if not (authors.by_the_bench(item.runtest) and test_file.runs_as_written(item)):
            journal.tampered(f"{item.nodeid} was replaced or removed after its file was read")


def _report_name(node_id: str) -> tuple[str, str]:
    """Name a test as the JUnit report does: by its class, and by its own name."""
    *scope, name = mangle_test_address(node_id)
    return journal.shortened(".".join(scope)), journal.shortened(bin_xml_escape(name))
