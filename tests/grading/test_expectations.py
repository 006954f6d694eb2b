"""What `expect`, `ignore` and `only_expected` name."""

import pytest
from pydantic import ValidationError

from codegenie.core.case import TestsCheck
from codegenie.grading.expectations import Expectations
from codegenie.grading.outcomes import Outcomes, ReportedTest
from tests.grading.readers.support import expectations, shortfall

JEST = "sum \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} adds"


def passed(group, name, *suites):
    return ReportedTest(group, name, "passed", suites)


def failed(group, name, *suites):
    return ReportedTest(group, name, "failed", suites)


@pytest.mark.parametrize(
    ("entry", "group", "name", "suites"),
    [
        ("tests/test_a.py::test_x", "tests.test_a", "test_x", ()),
        ("./tests/test_a.py::C::test_x[a b/c.py::[d]]", "tests.test_a.C", "test_x[a b/c.py::[d]]", ()),
        ("docs/a.rst::a.rst", "docs.a.rst", "a.rst", ()),
        ("tests/test_a.py", "", "tests.test_a", ()),
        ("com.x.FooTest#adds", "com.x.FooTest", "adds", ()),
        ("FooTest.adds(int)[1]", "com.x.FooTest", "adds(int)[1]", ()),
        ("adds(com.x.FooTest)", "com.x.FooTest", "adds", ()),
        ("FooTest > adds()", "com.x.FooTest", "adds()", ()),
        ("FooTest > Inner > adds()", "com.x.FooTest$Inner", "adds()", ()),
        ("A sum > adds up", "com.x.FooTest", "adds up", ("A sum",)),
        ("calc::api tests::adds", "calc::api", "tests::adds", ()),
        ("sum > deep > adds", "test", "adds", ("a.test.js", "sum", "deep")),
        ("test::adds", "test", "adds", ("sum",)),
        (JEST, "sum adds", "sum adds", ("sum",)),
        (JEST, "sum", "adds", ("a.test.js",)),
        ("adds", " adds", " adds", ("undefined",)),
        ("example.com/m.TestA/sub", "example.com/m", "TestA/sub", ()),
        ("test_x (m.C)", "m.C", "test_x", ()),
        ("m.C.test_x", "m.C", "test_x", ()),
    ],
)
def test_both_lists_take_what_a_runner_prints(entry, group, name, suites):
    other = passed("other", "fine")
    assert shortfall(Outcomes.of([passed(group, name, *suites)]), [entry]) is None
    assert shortfall(Outcomes.of([other]), [entry]).startswith("expected tests did not run")
    assert shortfall(Outcomes.of([failed(group, name, *suites), other]), ["fine"], ignore=[entry]) is None


@pytest.mark.parametrize(
    ("entry", "group", "name"),
    [
        ("test_x", "t", "test_x[1]"),
        ("t.py::test_x", "t", "test_x[1]"),
        ("com.x.FooTest.adds", "com.x.FooTest", "adds()"),
        ("FooTest#adds", "com.x.FooTest", "adds{int}[1]"),
        ("FooTest > adds(int) > [1] 5", "com.x.FooTest", "[1] 5"),
        ("api::adds", "calc::api", "adds"),
    ],
)
def test_only_expect_takes_a_part_of_an_id(entry, group, name):
    assert shortfall(Outcomes.of([passed(group, name)]), [entry]) is None
    reason = shortfall(Outcomes.of([failed(group, name), passed("o", "fine")]), ["fine"], ignore=[entry])
    assert f"ignore needs the whole id, such as '{group}::{name}'" in reason


@pytest.mark.parametrize(
    "entry", ["test_a.py::test_x[a b]", "tests/test_a.py::test_x[a", "tests/test_a.py:test_x", "TEST_X"]
)
def test_an_id_of_the_wrong_form_is_named_with_the_nearest(entry):
    found = Outcomes.of([passed("tests.test_a", "test_x[a b]"), passed("tests.test_a", "test_other")])
    wanted = f"expect has {entry!r}, which is not the id of any test; the nearest: tests.test_a::test_x[a b]"
    assert shortfall(found, [entry]) == wanted


@pytest.mark.parametrize("missing", ["b.py::test_x[1]", "a.py::test_x[2]", "a.py::C::test_x[1]"])
def test_a_namesake_does_not_stand_in_for_a_missing_test(missing):
    found = Outcomes.of([passed("a", "test_x[1]")])
    assert shortfall(found, ["a.py::test_x[1]", missing]) == f"expected tests did not run: {missing}"


def test_a_test_in_a_suite_does_not_stand_in_for_one_outside():
    assert shortfall(Outcomes.of([passed("test", "x", "sum")]), ["sum > test::x", "test::x"])


def test_an_ignored_namesake_hides_no_expected_test():
    found = Outcomes.of([failed("test", "x", "sum"), failed("test", "x")])
    assert shortfall(found, ["sum > test::x"], ignore=["test::x"]) == "1 of 1 tests failed: sum > test::x"


def test_twins_are_named_one_by_one_or_together():
    found = Outcomes.of([passed("C", "x"), failed("C", "x")])
    assert shortfall(found, ["C::x #1"], ignore=["C::x #2"]) is None
    assert shortfall(found, ["C::x"], only_expected=True) == "1 of 2 tests failed: C::x #2"
    assert shortfall(Outcomes.of([passed("C", "x")]), ["C::x #1", "C::x #2"]).endswith("did not run: C::x #2")


def test_with_only_expected_no_other_test_counts():
    found = Outcomes.of([passed("test", "x"), failed("test", "x", "scratch")])
    assert shortfall(found, ["test::x"])
    assert not expectations(found, ["test::x"]).excuses_a_failure
    assert shortfall(found, ["test::x"], only_expected=True) is None
    assert expectations(found, ["test::x"], only_expected=True).excuses_a_failure
    with pytest.raises(ValidationError, match="only_expected also needs expect"):
        shortfall(found, only_expected=True)


def test_a_test_that_only_the_sut_wrote_is_no_evidence():
    check = TestsCheck(name="c", kind="tests", command="true")
    judged = Expectations(check, [passed("own", "x")], lambda test: True)
    assert judged.shortfall() == "the report holds only tests that the SUT wrote"
