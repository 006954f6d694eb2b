from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.grading.outcomes import OUTCOMES, UnreadableReport
from codegenie.grading.readers import junit as reader
from tests.grading.readers.support import OUTPUTS, junit, shortfall

CHILDREN = {
    "passed": "<system-out>FAILED</system-out>",
    "skipped": "<skipped/>",
    "failed": "<failure/>",
    "error": "<error/>",
}
rows = st.lists(
    st.tuples(st.text('a[ é<"&:]', min_size=1, max_size=3), st.sampled_from(OUTCOMES)), max_size=6
)


def report(tests):
    cases = [
        f'<testcase classname="t.C" name={quoteattr(name)}>{CHILDREN[got]}</testcase>' for name, got in tests
    ]
    suite = f'<testsuite name="pytest" failures="0">{"".join(cases)}</testsuite>'
    return f"<testsuites>{suite}</testsuites>".encode()


@given(rows)
def test_the_worst_outcome_counts_and_only_all_passed_is_evidence(tests):
    found = junit(report(tests))
    worst_last = sorted(tests, key=lambda row: OUTCOMES.index(row[1]))
    assert found.tests == {f"t.C::{name}": outcome for name, outcome in worst_last}
    assert (shortfall(found, []) is None) == ({outcome for _, outcome in tests} == {"passed"})


@given(rows, st.data())
def test_a_cut_report_is_unreadable_and_a_damaged_one_never_crashes(tests, data):
    whole = report(tests)
    at = data.draw(st.integers(0, len(whole) - 1))
    with pytest.raises(UnreadableReport):
        junit(whole[:at])
    try:
        found = junit(whole[:at] + data.draw(st.binary(max_size=3)) + whole[at + 1 :]).tests
    except UnreadableReport:
        found = {}
    assert set(found.values()) <= set(OUTCOMES)


@pytest.mark.parametrize(
    "content",
    [
        b"<html/>",
        b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>',
        b'<?xml version="1.0" encoding="none"?><testsuite/>',
    ],
)
def test_what_is_no_report(content):
    with pytest.raises(UnreadableReport):
        junit(content)


@pytest.mark.parametrize(
    ("name", "met"),
    [("test_a", True), ("test_a[x y]", True), ("C::test_a", True), ("t.C.test_a", True), ("test_", False)],
)
def test_the_names_that_an_expected_test_answers_to(name, met):
    assert (shortfall(junit(report([("test_a[x y]", "passed")])), [name]) is None) == met


@pytest.mark.parametrize(
    "fault", ['<testcase name="b" status="error"/>', '<testcase name="b" status="Pending"/>', "<error/>"]
)
def test_faults_outside_a_tests_own_children_count(fault):
    assert shortfall(junit(f'<testsuite><testcase name="a"/>{fault}</testsuite>'.encode()), ["a"])


def test_a_namespace_is_ignored_but_one_that_would_stall_the_host_is_refused():
    template = '<testsuite xmlns="{}"><testcase name="a"><failure/></testcase></testsuite>'
    assert junit(template.format("u" * 200).encode()).tests == {"a": "failed"}
    with pytest.raises(UnreadableReport, match="namespace of more than 200"):
        junit(template.format("u" * 201).encode())


def test_nodes_suites_keep_their_tests_apart():
    found = junit((OUTPUTS / "node.xml").read_bytes()).tests
    assert found["sum > test::handles empty input"] == "failed"
    assert found["mean > test::handles empty input"] == "skipped"
    assert (found["test::twin #1"], found["test::twin #2"]) == ("passed", "skipped")


def test_nextests_programs_keep_their_tests_apart():
    found = junit((OUTPUTS / "nextest.xml").read_bytes())
    assert shortfall(found, ["calc::api adds", "calc::bin/calc adds"], only_expected=True) is None
    assert shortfall(found, ["calc::crash b"], only_expected=True) == "1 of 1 tests failed: b"


def test_twins_keep_their_numbers_in_whatever_order_their_suites_end():
    first = '<testsuite name="s"><testcase name="t"/><testcase name="a"/></testsuite>'
    second = '<testsuite name="s"><testcase name="t"><skipped/></testcase><testcase name="b"/></testsuite>'
    assert junit(first, second).tests == junit(f"<testsuites>{second}{first}</testsuites>").tests


def test_a_twins_number_never_takes_another_tests_id():
    cases = '<testcase name="t"><failure/></testcase><testcase name="t"/><testcase name="t #1"/>'
    found = junit(f"<testsuite>{cases}</testsuite>")
    assert found.tests == {"t #2": "failed", "t #3": "passed", "t #1": "passed"}


def test_an_id_holds_the_file_but_nothing_that_changes_between_runs():
    case = '<testcase classname="m.C" name="t" file="/repo/a/m.py"/>'
    found = junit(f'<testsuite name="m.C-20261226070000">{case}</testsuite>')
    assert list(found.tests) == ["a/m.py > m.C::t"]


def test_limits(monkeypatch):
    with pytest.raises(UnreadableReport, match="nested more than 100 deep"):
        junit("<testsuite>" * 101 + "</testsuite>" * 101)
    monkeypatch.setattr(reader, "MAX_REPORT_BYTES", 20)
    with pytest.raises(UnreadableReport, match="the reports have more than"):
        junit("<testsuite/>", "<testsuite/>")
    with pytest.raises(reader.NoReport):
        junit(f"<coverage>{' ' * 20}</coverage>")
