"""Every row of the table, through the command: one whole run, which all tests here share."""

import os

import pytest

from codegenie.core.score import DETAIL_LIMIT, RESERVED_PREFIXES
from codegenie.sandbox.engine import connect
from codegenie.selftest.run import run_selftest
from codegenie.selftest.table import SCENARIOS
from tests.support import finish, start

pytestmark = pytest.mark.docker


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("first")


@pytest.fixture(scope="module")
def first(folder):
    for name in ("project", "tmp"):
        (folder / name).mkdir()
    return finish(start("selftest", "-v", cwd=folder / "project", env={"TMPDIR": str(folder / "tmp")}))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_scenario(first, scenario):
    (line,) = (line for line in first.lines if line.get("name") == scenario.name)
    assert line["observed"] == line["expected"] == scenario.expected, line["detail"]
    assert scenario.detail in line["detail"]
    assert len(line["detail"]) <= DETAIL_LIMIT
    assert line["ok"]

    (logged,) = (event for event in first.events if event.get("scenario") == scenario.name)
    assert (logged["event"], logged["observed"]) == ("selftest.scenario", scenario.expected)
    case = f"{scenario.name.replace('/', '-')}.case-"
    events = [event for event in first.events if event.get("case_id", "").startswith(case)]
    graded = [event for event in events if event["event"] == "case.graded"]
    assert len(graded) == (0 if scenario.actor in ("stream", "bench") else scenario.repeats)
    codes = [(event["event"], event["severity"], event["detail"]) for event in events if "severity" in event]
    if scenario.expected.startswith(RESERVED_PREFIXES):
        assert codes == [(scenario.expected, "block", line["detail"])]
        assert (graded[0]["passed"], graded[0]["score"]) == (False, 0)
    else:
        assert codes == []


def test_it_ends_with_a_summary_and_exit_0(first):
    assert first.code == 0
    assert [line["name"] for line in first.lines[:-1]] == [scenario.name for scenario in SCENARIOS]
    summary = first.lines[-1]
    assert (summary["kind"], summary["ok"], summary["mismatches"]) == ("selftest", True, 0)
    assert summary["scenarios"] == len(SCENARIOS)
    assert summary["engine"]["runtime"]


def test_no_fixture_becomes_a_harness_error(first):
    assert not [event for event in first.events if event["event"] in ("case.errored", "engine.retry")]
    assert {event["complete"] for event in first.events if event["event"] == "run.finished"} == {True}


def test_it_leaves_no_chain_cache_file_or_container(first, folder):
    assert os.listdir(folder / "project") == os.listdir(folder / "tmp") == []
    started = {f"/{event['container']}" for event in first.events if event["event"] == "container.started"}
    with connect()[0] as api:
        present = {name for container in api.containers(all=True) for name in container["Names"] or ()}
    assert started
    assert not started & present


FAILURES = [each for each in SCENARIOS if each.expected.startswith(RESERVED_PREFIXES)]
OTHERS = [each for each in SCENARIOS if each not in FAILURES]


@pytest.mark.parametrize(
    "scenarios", [FAILURES, pytest.param(OTHERS, marks=pytest.mark.nightly)], ids=["failures", "others"]
)
def test_a_second_run_gives_the_same_result(first, scenarios):
    before = {line.get("name"): line for line in first.lines}
    for again in run_selftest(scenarios).observations:
        line = before[again.scenario.name]
        assert again.observed == line["observed"], again
        # The last words of an entry program that was robbed of a resource can vary.
        assert again.detail == line["detail"] or "limit-entry" in again.scenario.name
