"""The readers of printed results, on what real runners printed for small suites of our own.

outputs/ holds those of cargo 1.95, Go 1.26, Node 20, prove, and the Python that each file names. Their tests
pass, fail, crash, share names, and print lines that look like results.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.grading import outcomes, reading
from codegenie.grading.reading import read_printed
from codegenie.sandbox.box import CommandResult
from tests.grading.readers.support import OUTPUTS, shortfall

ITSELF = "(the suite itself)"


def read(runner, output):
    if isinstance(output, str):
        output = output.encode()
    return read_printed(runner, CommandResult(0, output))


def recorded(name):
    runner = "tap" if name.endswith(".tap") else name.partition("-")[0].partition(".")[0]
    return runner, (OUTPUTS / name).read_bytes()


def within(found, group):
    prefix = f"{group}::"
    return {test.removeprefix(prefix): got for test, got in found.tests.items() if test.startswith(prefix)}


@pytest.mark.parametrize("name", ["cargo-one-thread.txt", "cargo-two-threads.txt"])
def test_cargo(name):
    found = read(*recorded(name))
    assert within(found, "src/lib.rs (calc)") == {
        "tests::adds": "passed",
        "tests::fails": "failed",
        "tests::noisy": "passed",
        "tests::panics": "passed",
        "tests::slow": "skipped",
    }
    assert within(found, "src/main.rs (calc)") == {"adds": "passed"}
    assert within(found, "tests/api.rs (api)") == {"adds": "passed", "tests::adds": "skipped"}
    assert within(found, "tests/crash.rs (crash)")[ITSELF] == "error"
    doc_tests = within(found, "Doc-tests calc")
    in_line_order = [doc_tests[f"src/lib.rs - add #{number}"] for number in range(1, 6)]
    assert in_line_order == ["passed", "failed", "skipped", "passed", "passed"]


def test_cargo_in_colour_and_verbose():
    assert read(*recorded("cargo-verbose.txt")).tests == {
        "api::adds": "passed",
        "api::tests::adds": "skipped",
    }


def cargo_run(body, count=1):
    summary = f"test result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out"
    return f"   Doc-tests c\nrunning {count} tests\n{body}\n\n{summary}\n"


def test_a_doc_test_keeps_its_id_when_an_edit_moves_it():
    found = read("cargo", cargo_run("test src/lib.rs - add (line 9) ... ok"))
    assert list(found.tests) == ["Doc-tests c::src/lib.rs - add"]
    assert shortfall(found, ["src/lib.rs - add (line 4)"]) is None


@pytest.mark.parametrize(
    "body",
    [
        "test a ... hello\ntest ghost ... ok\nok",
        "test a ... test ghost ... ok\nok",
        "test tests/ui/x.rs ... ok\ntest a ... ok",
        "test ghost ... FAILED\ntest a ... ok",
    ],
)
def test_cargo_drops_a_line_that_a_test_is_seen_to_have_printed(body):
    assert read("cargo", cargo_run(body)).tests == {"Doc-tests c::a": "passed"}


def test_a_cargo_target_with_its_own_harness_can_fail():
    output = cargo_run("test a ... ok") + "     Running tests/own.rs (target/deps/own-0123456789abcdef)\n"
    output += "error: test failed, to rerun pass `--test own`\n"
    assert read("cargo", output).tests[f"tests/own.rs (own)::{ITSELF}"] == "error"


def test_go():
    found = read(*recorded("go.jsonl"))
    assert within(found, "example.com/m/a") == {
        "TestSame": "passed",
        "TestTable": "failed",
        "TestTable/one_case": "passed",
        "TestTable/dup": "passed",
        "TestTable/dup#01": "passed",
        "TestTable/bad": "failed",
        "Example": "passed",
    }
    benchmarks = {"BenchmarkB": "passed", "BenchmarkB/s": "passed"}
    assert within(found, "example.com/m/b") == {"TestSame": "skipped", **benchmarks}
    assert within(found, "example.com/m/broken") == {ITSELF: "error"}
    assert within(found, "example.com/m/crash") == {"TestA": "passed", "TestB": "error"}
    assert within(found, "example.com/m/leak") == {"TestA": "passed", ITSELF: "error"}
    assert within(found, "example.com/m/none") == {}


def test_a_suite_that_breaks_after_its_tests_counts_with_them():
    found = read(*recorded("go.jsonl"))
    assert shortfall(found, ["example.com/m/a::TestSame"], only_expected=True) is None
    assert "none of its tests did" in shortfall(found, ["example.com/m/leak::TestA"], only_expected=True)


@pytest.mark.parametrize(
    ("runner", "output"),
    [("unittest", "t (m.A) ... ok\n"), ("tap", "    ok 1 t\n    1..1\nok 1 outer\n1..2\n")],
)
def test_a_run_that_does_not_add_up_counts_with_any_of_its_tests(runner, output):
    assert ITSELF in shortfall(read(runner, output), ["t"], only_expected=True)


def test_nodes_tap():
    assert read(*recorded("node.tap")).tests == {
        "sum > adds": "passed",
        "sum > handles empty input": "failed",
        "mean > handles empty input": "skipped",
        "mean > deep > issue #12 \\ SKIP": "passed",
        "mean > deep > later": "skipped",
        "closes > fine": "passed",
        f"closes::{ITSELF}": "failed",
        "parent > child": "passed",
        "parent": "failed",
        "twin #1": "passed",
        "twin #2": "skipped",
        "/repo/c.test.js": "failed",
    }


def test_proves_tap():
    assert read(*recorded("prove.tap")).tests == {
        "t/a.t > same": "passed",
        "t/a.t > inner > same": "passed",
        "t/a.t > inner > bad": "failed",
        "t/a.t > inner": "failed",
        "t/a.t > 3": "passed",
        "t/a.t > later": "skipped",
        "t/a.t > 5": "skipped",
        "t/b.t > same": "passed",
        f"t/b.t::{ITSELF}": "error",
        f"t/c.t::{ITSELF}": "skipped",
        "t/long-name.t > same": "passed",
    }


@pytest.mark.parametrize(
    "output",
    [
        "1..1\nok 1 a\n1..1\nok 1 b\n",
        "ok 1 a\n1..1\nok 1 b\n1..1\n",
        "\ufeff1..2\r\nok - a # time=3ms\r\nokay then\r\n    ok then\r\nok - b\r\n",
    ],
)
def test_tap_as_other_programs_write_it(output):
    assert read("tap", output).tests == {"a": "passed", "b": "passed"}


@pytest.mark.parametrize("version", ["2.7", "3.8", "3.12", "3.13"])
def test_unittest(version):
    found = read(*recorded(f"unittest-{version}.txt"))
    assert within(found, "sample.A") == {
        "test_doc": "passed",
        "test_error": "error",
        "test_fails": "failed",
        "test_noisy": "passed",
        "test_same": "passed",
        "test_skipped": "skipped",
        "test_sub": "failed",
        "test_sub_fine": "passed",
        "test_sub_skip": "skipped",
        "test_xfail": "skipped",
        "test_xpass": "failed",
    }
    assert within(found, "sample.B") == {ITSELF: "error"}
    assert list(within(found, "sample.D").values()) == ["passed"]
    assert within(found, "Doctest") == {"sample.double": "passed"}
    assert [test.outcome for test in found.reported if test.name == ITSELF].count("skipped") == 1
    printed = ["Adds two numbers ... ok", "test_same (sample.A)", "test_same (sample.A.test_same)"]
    assert shortfall(found, printed, only_expected=True) is None


def unittest_run(body, count=1):
    return f"{body}\n\n{'-' * 70}\nRan {count} tests in 0.1s\n\nOK\n"


def test_unittest_is_read_from_stderr_and_may_run_twice():
    ghost = unittest_run("test_ghost (m.A) ... ok").encode()
    twice = unittest_run("Loading it (all) ... done\ntest_a (m.A) ... ok") + unittest_run(
        "test_a (m.B) ... ok"
    )
    found = read_printed("unittest", CommandResult(0, ghost, twice.encode()))
    assert found.tests == {"m.A::test_a": "passed", "m.B::test_a": "passed"}


@pytest.mark.parametrize(
    ("runner", "output", "words"),
    [
        ("cargo", cargo_run("test ghost ... ok\ntest a ... ok"), "do not add up"),
        ("cargo", cargo_run("."), "without --quiet"),
        ("go", "ok  \texample.com/m\t0.1s\n", "with -json"),
        ("tap", "1..1\nok 1 a\nok 2 ghost\n", "planned 1 tests and reported 2"),
        ("tap", "1..1\nok 1 a\nBail out! no database\n", "bailed out"),
        ("tap", "    ok 1 inner\n    1..2\nok 1 a\n1..1\n", "planned 2 tests and reported 1"),
        ("tap", "    " * 101 + "ok 1\n", "nested more than 100 deep"),
        ("tap", "all fine\n", "printed no test result"),
        ("unittest", unittest_run("test_a (m.A) ... ok\ntest_ghost (m.A) ... ok"), "do not add up"),
        ("unittest", unittest_run("."), "with -v"),
    ],
)
def test_output_that_is_no_evidence(runner, output, words):
    found = read(runner, output)
    assert words in (found.problem or shortfall(found))


@pytest.mark.parametrize(
    ("runner", "output"),
    [
        ("cargo", cargo_run("test a ... ok\ntest b ... ok", 2)),
        (
            "go",
            '{"Action":"run","Package":"p","Test":"A"}\n{"Action":"pass","Package":"p","Test":"A"}\n'
            '{"Action":"pass","Package":"p"}\n',
        ),
        ("tap", "1..2\nok 1 a\nok 2 b\n"),
        ("tap", "    ok 1 a\n    1..1\nok 1 b\n1..1\n"),
        ("unittest", unittest_run("test_a (m.A) ... ok\ntest_b (m.A) ... ok", 2)),
    ],
)
def test_output_that_stops_early_never_passes(runner, output):
    assert shortfall(read(runner, output)) is None
    lines = output.splitlines(keepends=True)
    for kept in range(len(lines)):
        assert shortfall(read(runner, "".join(lines[:kept]))) is not None


@given(
    st.sampled_from(sorted(path.name for path in OUTPUTS.iterdir() if path.suffix != ".xml")), st.randoms()
)
def test_damaged_output_never_crashes_a_reader(name, rng):
    runner, output = recorded(name)
    lines = output.splitlines(keepends=True)
    for _ in range(5):
        line = rng.choice(lines)
        lines[rng.randrange(len(lines))] = line[: rng.choice([None, rng.randint(0, len(line))])]
    found = read(runner, b"".join(lines))
    assert len(found.tests) == len(found.reported)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (reading, "MAX_PRINTED_BYTES"),
        (reading, "MAX_PRINTED_LINES"),
        (outcomes, "MAX_TESTS"),
        (outcomes, "MAX_ID_CHARACTERS"),
    ],
)
def test_limits(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    assert "more than" in read("tap", "1..2\nok 1 a\nok 2 b\n").problem
