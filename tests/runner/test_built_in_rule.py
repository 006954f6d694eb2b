"""A bench without a rubric."""

import pytest

from tests.support import FIX, FIXED

NEVER = {"name": "never", "kind": "command", "command": "exit 4"}


def test_a_case_scores_1_only_if_every_check_passed(toy, run_toy):
    toy.without_rubric().case("all", checks=[FIXED, {"name": "diff", "kind": "diff", "contains": ["good"]}])
    toy.case("some", checks=[FIXED, NEVER])
    assert [(case.passed, case.score, case.reason) for case in run_toy(FIX, "subprocess").per_case] == [
        (True, 1, None),
        (False, 0, "check never: exited with code 4"),
    ]
    assert run_toy(f"{FIX}; exit 1", "subprocess").block_severity_failure_modes == ("sut.exception",)


@pytest.mark.docker
def test_it_takes_two_containers_and_no_rubric_image(toy, cli):
    toy.without_rubric().case().sign()
    result = cli("run", "--sut-cmd", FIX, "-v")
    started = [event for event in result.events if event["event"] == "container.started"]
    assert (result.cases["c1"]["passed"], len(started)) == (True, 2)
    assert [tag.partition(":")[0] for tag in result.aggregate["image_ids"]] == ["codegenie-sandbox"]
