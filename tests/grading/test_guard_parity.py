"""The guard changes neither what a command means nor how a test ends. Each case is one kind of difference."""

import pytest

from tests.grading.guard_support import FIXED, HIDDEN, PYTEST, REPORT, run

FAILING = "def test_bad(): assert False\n"
PASSING = "def test_good(): pass\n"
GOOD = {"expect": ["test_good"]}
IGNORES_BAD = {**GOOD, "ignore": ["test_it::test_bad"]}
LONG = "n" * 600


def same(name, source, command=PYTEST, *, often=False, answer=None, given=None, hidden=None, **fields):
    keywords = {"given": given, "hidden": {"test_it.py": source, **(hidden or {})}, **fields}
    marks = [] if often else [pytest.mark.nightly]
    return pytest.param({"app.py": FIXED, **(answer or {})}, command, keywords, id=name, marks=marks)


TRACER = "import sys\ndef trace(function):\n    sys.settrace(function)\n    sys.settrace(None)\n"
HOOK = "def pytest_runtest_setup(item):\n    item.seen = True\n"

SUITES = [
    same(
        "an import from a deleted working directory",
        """
        import os, sys
        def test_import(tmp_path, monkeypatch):
            (tmp_path / "gone").mkdir()
            (tmp_path / "late.py").write_text("")
            monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
            monkeypatch.chdir(tmp_path / "gone")
            os.rmdir(tmp_path / "gone")
            import colorsys, late
        """,
        often=True,
    ),
    same(
        "an import while os is mocked",
        """
        import os
        from unittest import mock
        def test_import():
            with mock.patch.multiple(os.path, abspath=None, realpath=None), mock.patch("os.getcwd", None):
                import colorsys, app, iniconfig._parse
        """,
    ),
    same(
        "a test's own module in place of a library",
        """
        import subprocess, sys
        def test_shadow(tmp_path, monkeypatch):
            (tmp_path / "colorsys.py").write_text("mine = 1")
            (tmp_path / "sitecustomize.py").write_text("print('mine')")
            monkeypatch.syspath_prepend(tmp_path)
            from colorsys import mine
            subprocess.run([sys.executable, "-c", "from colorsys import mine"], cwd=tmp_path, check=True)
        """,
        often=True,
    ),
    same(
        "the variables that a test sees",
        """
        import os
        def test_variables():
            assert os.environ["PYTHONPATH"] == "src"
            assert "PYTHONUSERBASE" not in os.environ
            assert "/task/guard" not in os.environ["PATH"]
        """,
        f"PYTHONPATH=src {PYTEST}",
    ),
    same(
        "a mock in place of a part of pytest",
        """
        import pytest, unittest
        from unittest import mock
        @pytest.mark.xfail
        def test_bad(monkeypatch):
            monkeypatch.setattr(pytest, "approx", mock.Mock())
            assert False
        def test_good(monkeypatch):
            monkeypatch.setattr(unittest.TestCase, "assertEqual", mock.Mock())
        """,
        **IGNORES_BAD,
    ),
    same(
        "a conftest that counts, skips and reads its tests",
        "import conftest\ndef test_good(tmp_path): assert conftest.seen == ['test_good']",
        hidden={
            "conftest.py": """
            import pytest
            seen = []
            def pytest_runtest_setup(item):
                seen.append(item.name)
                if "tmp_path" not in item.fixturenames:
                    pytest.skip()
            """
        },
        often=True,
    ),
    same(
        "a conftest that forgives a failure",
        FAILING,
        hidden={
            "conftest.py": """
            import pytest
            @pytest.hookimpl(hookwrapper=True)
            def pytest_runtest_makereport(item):
                (yield).get_result().outcome = "passed"
            """
        },
    ),
    same(
        "a plugin that reruns a failure",
        "runs = []\ndef test_flaky():\n    runs.append(1)\n    assert len(runs) == 2",
        hidden={
            "conftest.py": """
            from _pytest.runner import runtestprotocol
            def pytest_runtest_protocol(item, nextitem):
                runtestprotocol(item, nextitem=nextitem, log=False)
                item._initrequest()
                runtestprotocol(item, nextitem=nextitem)
                return True
            """
        },
    ),
    same(
        "a conftest that changes the selection",
        PASSING + FAILING,
        hidden={
            "conftest.py": "import pytest\n@pytest.hookimpl(tryfirst=True)\n"
            "def pytest_collection_modifyitems(config): config.option.keyword = 'good'"
        },
    ),
    same(
        "a command that retries",
        "import os\ndef test_flaky(): assert os.path.exists('ran') or os.mkdir('ran')",
        f"{PYTEST} || {PYTEST} --last-failed",
    ),
    same("a run that writes no report", PASSING + FAILING, f"pytest; {PYTEST} -k good"),
    same(
        "a stop at an ignored failure",
        PASSING + FAILING + "def test_z(): pass",
        f"{PYTEST} -x",
        **IGNORES_BAD,
    ),
    same(
        "a test that ends the session",
        PASSING + "import pytest\ndef test_z(): pytest.exit('', 0)",
        kind="command",
    ),
    same("a text file of doctests", "", hidden={"test_doc.txt": ">>> 1\n1\n"}),
    same("an unexpected pass", "import pytest\n@pytest.mark.xfail\n" + PASSING),
    same(
        "skips and expected failures under an exit status",
        "import pytest\ndef test_a(): pytest.skip()\n@pytest.mark.xfail\n" + FAILING,
        "pytest",
        kind="command",
        often=True,
    ),
    same("a failure that the command wants", FAILING + PASSING, "! pytest -x", kind="command", often=True),
    same(
        "a failure that a script wants", FAILING, "python -c 'import pytest; pytest.main()'", kind="command"
    ),
    same("a usage error that the command wants", PASSING, "! pytest --no-such-option", kind="command"),
    same("a collection error that the command wants", "1 / 0", "pytest; test $? = 2", kind="command"),
    same(
        "calls without a session",
        PASSING,
        "pytest --markers && pytest -VV && pytest --cache-show",
        kind="command",
    ),
    same(
        "an ignored failure with a long name, under a prefix",
        f"import pytest\n@pytest.mark.parametrize('n', ['{LONG}a', '{LONG}b'], ids=str)\n"
        "def test_good(n): assert 'a' in n",
        f"{PYTEST} --junit-prefix=all",
        expect=[f"all.test_it::test_good[{LONG}a]"],
        ignore=[f"all.test_it::test_good[{LONG}b]"],
    ),
    same(
        "a test that renames itself",
        "def test_it(record_xml_attribute): record_xml_attribute('name', 'test_good')",
        **GOOD,
    ),
    same(
        "a test that writes to its own data",
        "def test_write(): open('data.txt', 'w').write('new')",
        hidden={"data.txt": "old"},
    ),
    same(
        "a test that forbids sockets",
        """
        import pytest, sys
        forbidden = []
        sys.addaudithook(lambda event, _: forbidden and event.startswith("socket.") and 1 / 0)
        @pytest.fixture
        def offline():
            forbidden.append(1)
            yield
            forbidden.clear()
        def test_good(offline): pass
        """,
    ),
    same(
        "a tracer in a file that the fix edits",
        "import tracer\ndef test_trace(): tracer.trace(lambda *_: None)",
        given={"tracer.py": TRACER},
        answer={"tracer.py": TRACER + "fixed = True\n"},
    ),
    same(
        "a tracer in a file that a test writes",
        f"""
        def test_trace(tmp_path, monkeypatch):
            (tmp_path / "written.py").write_text({TRACER!r})
            monkeypatch.syspath_prepend(tmp_path)
            __import__("written").trace(lambda *_: None)
        """,
    ),
    same(
        "a hook in a file that the fix edits",
        PASSING,
        given={"conftest.py": "from helpers import *", "helpers.py": HOOK},
        answer={"helpers.py": HOOK + "fixed = True\n"},
    ),
    same(
        "tests that the command writes",
        PASSING,
        f"cp test_it.py copy_test.py && {PYTEST} --ignore test_it.py",
        **GOOD,
    ),
    same(
        "a report of another runner beside pytest's",
        PASSING,
        f"""{PYTEST} && echo '<testsuite name="js"><testcase name="b"/></testsuite>' > $OUT_DIR/js.xml""",
        expect=["test_good", "b"],
    ),
]


@pytest.mark.parametrize(("answer", "command", "keywords"), SUITES)
def test_it_passes_under_the_guard(answer, command, keywords):
    result = run(answer, command, **keywords)
    assert result.passed, f"{result.reason}\n{result.stdout}{result.stderr}"
    assert result.assurance == "guarded" or "js.xml" in command


@pytest.mark.nightly
@pytest.mark.parametrize(("answer", "command", "keywords"), SUITES)
def test_it_passes_without_the_guard(answer, command, keywords):
    result = run(answer, command, **keywords, harden=False)
    assert result.passed, f"{result.reason}\n{result.stdout}{result.stderr}"


@pytest.mark.parametrize(
    "command",
    [
        "grep -q PYTHONPATH=/app Dockerfile",
        ["env", "PYTHONPATH=/app", "sh", "-c", 'grep -q "=$PYTHONPATH$" Dockerfile'],
        'test -z "$PYTHONPATH$PYTHONUSERBASE"',
        "echo run pytest",
    ],
)
def test_a_command_runs_as_it_is_written(command):
    result = run({}, command, given={"Dockerfile": "ENV PYTHONPATH=/app\n"}, kind="command")
    assert (result.passed, result.assurance) == (True, None)


def test_a_checks_search_path_reaches_its_command_as_it_is():
    assert run({}, 'echo "$PYTHONPATH"', kind="command", env={"PYTHONPATH": "src"}).stdout == "src\n"


@pytest.mark.parametrize("runner", [None, pytest.param("pytest", marks=pytest.mark.nightly)])
def test_a_command_that_shuts_the_guard_out_passes_and_is_open(runner):
    command = f"env -u CODEGENIE_GUARD python -m pytest {REPORT}"
    result = run({"app.py": FIXED}, command, hidden=HIDDEN, runner=runner)
    assert (result.passed, result.assurance) == (True, "open")
