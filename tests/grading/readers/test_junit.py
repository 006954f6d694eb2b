from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.grading.outcomes import OUTCOMES, UnreadableReport
from tests.grading.readers.support import junit, shortfall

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
