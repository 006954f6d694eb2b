"""The host's reading of the journal."""

from codegenie.grading.guard_journal import GuardJournal
from codegenie.grading.outcomes import ReportedTest


def journal(*events):
    return GuardJournal(event.replace(" ", "\0").encode() for event in events)


def vetted(events, *tests):
    return {test.id: test.outcome for test in events.corrected(events.without_invented_passes(tests))}


def passing(group, name, *suites):
    return ReportedTest(group, name, "passed", suites)


def test_a_later_datagram_cannot_take_back_a_failure():
    events = journal("start", "report", "reported m a failed", "reported m a passed", "nonsense", "", "end")
    assert vetted(events, passing("m", "a"), passing("m", "invented")) == {"m::a": "failed"}


def test_a_failure_that_the_report_leaves_out_is_added():
    assert vetted(journal("start", "report", "reported m a failed", "end")) == {"m::a": "failed"}


def test_a_prefix_in_the_report_hides_no_failure_and_doubles_none():
    events = journal("start", "report", "reported m.C a failed", "end")
    assert vetted(events, passing("all.m.C", "a")) == {"all.m.C::a": "failed"}


def test_only_a_session_that_follows_the_end_of_another_retries_its_tests():
    failed = ("start", "report", "reported m a failed")
    retried = ("start", "report", "reported m a passed", "end")
    assert vetted(journal(*failed, "end", *retried), passing("m", "a")) == {"m::a": "passed"}
    assert vetted(journal(*failed, *retried, "end"), passing("m", "a")) == {"m::a": "failed"}


def test_another_runners_passes_stand_but_are_not_vouched_for():
    events = journal("start", "report", "reported m a passed", "end")
    ours, theirs = passing("m", "a"), passing("js", "b", "suite")
    assert vetted(events, ours, theirs) == {"m::a": "passed", "suite > js::b": "passed"}
    assert events.vouches_for([ours])
    assert not events.vouches_for([ours, theirs])
    assert not journal().vouches_for([])


def test_passes_with_no_canary_do_not_count():
    assert "must fail" in journal("start", "test m a passed", "end").gap()
    assert journal("start", "canary failed", "test m a passed", "end").gap() is None


def test_a_datagram_may_hold_several_events():
    assert "did not run: b" in journal("start\1test m b collected\1end").gap()


def test_a_flooded_journal_fails():
    assert "overflowed" in journal("start", "end", *["x" * 2**16] * 500).gap()
