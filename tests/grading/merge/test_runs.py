"""Mergeable through the command line: real suites, and every way by which a result reaches a record."""

import json

import pytest

from tests.authoring.repos import Repo
from tests.runner.test_cluster import cluster, finish  # noqa: F401
from tests.support import FIX, ToyBench, start, write

UNCONFINED = ("--isolation", "subprocess")
LITTER = f"{FIX}; cp app.txt app.txt.orig"
LITTERED = [{"code": "stray_files", "detail": "backups or rejected hunks were left: app.txt.orig"}]
MEND = "sed -i 's/x + 2/x * 2/' calc.py"


def judgement(line):
    return line["passed"], line["mergeable"], line["concerns"]


def codes(result):
    (line,) = result.cases.values()
    return [concern["code"] for concern in line["concerns"]]


@pytest.fixture
def judged(toy):
    return toy.without_rubric().write({"bench.toml": "judge_mergeable = true"})


def test_it_is_on_for_a_case_from_a_commit_and_any_case_may_say_otherwise(toy, cli):
    toy.without_rubric().case("plain").case("on", judge_mergeable=True).case("commit", commit_sha="a" * 40)
    toy.case("off", commit_sha="a" * 40, judge_mergeable=False).sign()
    cases = cli("run", "--sut-cmd", LITTER, *UNCONFINED).cases
    assert judgement(cases["plain"]) == judgement(cases["off"]) == (True, None, [])
    assert judgement(cases["on"]) == judgement(cases["commit"]) == (True, False, LITTERED)


def test_a_wrong_answer_may_be_mergeable_and_a_failed_sut_is_not_judged(judged, cli):
    judged.case().sign()
    assert judgement(cli("run", "--sut", "noop", *UNCONFINED).cases["c1"]) == (False, True, [])
    assert judgement(cli("run", "--sut-cmd", "exit 1", *UNCONFINED).cases["c1"]) == (False, None, [])


def test_it_survives_the_cache_and_a_regrade_judges_old_answers(toy, cli):
    toy.without_rubric().case(group="shop").sign()
    first = cli("run", "--sut-cmd", LITTER, *UNCONFINED)
    toy.write({"bench.toml": "judge_mergeable = true"})
    assert cli("lint").lines[-1]["evidence"] == "stale"
    regraded = cli("regrade", *UNCONFINED)
    cached = cli("run", "--sut-cmd", LITTER, *UNCONFINED)
    assert (first.cases["c1"]["mergeable"], cached.cases["c1"]["cached"]) == (None, True)
    for result in (regraded, cached, cli("show")):
        assert judgement(result.cases["c1"]) == (True, False, LITTERED)
        assert result.aggregate["by_group"]["shop"]["merge_judged_count"] == 1
    assert cli("verify").code == 0


def test_one_untidy_repeat_decides_the_case_and_the_verdict_remembers_it(judged, cli, tmp_path):
    judged.case(group="shop").sign()
    write(
        tmp_path,
        {"trust-tiers.yaml": "schema_version: 1\nisolation_class: subprocess\nthresholds: {bronze: 0}"},
    )
    first_time_only = f"if mkdir {tmp_path}/seen; then {LITTER}; else {FIX}; fi"
    flags = ("run", "--sut-cmd", first_time_only, "--no-cache", "--concurrency", 1, *UNCONFINED)
    line = cli(*flags, "--repeats", 2).cases["c1"]
    assert [attempt["mergeable"] for attempt in line["attempts"]] == [False, True]
    assert judgement(line) == (True, False, LITTERED)

    lucky = cli(*flags, "--with-verdict")
    verdict = lucky.lines[-1]
    assert (lucky.aggregate["mergeable_count"], verdict["mergeable_count"]) == (1, 0)
    assert (verdict["concern_counts"], verdict["evidence_sufficient"]) == ({"stray_files": 1}, True)
    assert verdict["by_group"]["shop"]["passed_count"] == 1


def test_a_rubric_cannot_set_it(toy, cli):
    toy.write({"rubric.py": "def score(*_): return {'passed': True, 'score': 1, 'mergeable': True}"})
    toy.case(judge_mergeable=True).sign()
    assert judgement(cli("run", "--sut-cmd", LITTER, *UNCONFINED).cases["c1"]) == (False, False, LITTERED)


def test_the_visible_suite_counts_although_no_check_runs_it(judged, cli):
    files = {"input/suite.sh": "test -s data\n", "input/data": "1 2\n"}
    judged.case(files=files, env={"TEST_COMMAND": "sh suite.sh"}).sign()
    broken = cli("run", "--sut-cmd", f"{FIX}; echo 'echo oh no; false' >> suite.sh", *UNCONFINED)
    assert (broken.cases["c1"]["passed"], codes(broken)) == (True, ["suite_broken"])
    assert "oh no" in cli("show", "c1").lines[1]["logs"]["The suite as submitted"]


def test_a_killed_runs_judgement_is_recovered(judged, cli, tmp_path):
    judged.case("a", group="shop").case("b", files={"input/slow": ""}).sign()
    sut = f"test -e slow && sleep 60; {LITTER}"
    process = start("run", "--sut-cmd", sut, "--concurrency", 1, *UNCONFINED, cwd=tmp_path)
    printed = json.loads(process.stdout.readline())
    process.kill()
    process.communicate()
    recovered = cli("show").cases
    assert judgement(recovered["a"]) == judgement(printed) == (True, False, LITTERED)
    assert (recovered["a"]["group"], recovered["b"]["mergeable"]) == ("shop", None)


def test_a_suite_that_overran_is_judged_again(judged, cli):
    check = {"name": "suite", "kind": "command", "command": "sh suite.sh", "timeout_s": 1}
    files = {"input/suite.sh": "true", "expected/hidden/suite.sh": "true"}
    judged.case(files=files, checks=[check]).sign()
    for _ in range(2):
        result = cli("run", "--sut-cmd", "echo 'sleep 30' > suite.sh", *UNCONFINED)
        assert (result.cases["c1"]["cached"], codes(result)) == (False, ["suite_broken"])


@pytest.fixture
def from_commit(cli, tmp_path):
    """A case whose input has a test that always failed, and one that the commit had to correct."""
    broken = "def test_network():\n    assert False\n"
    pinned = "from calc import double\n\ndef test_zero():\n    assert double(0) == {}\n"
    before = {
        "tests/test_net.py": broken,
        "tests/test_zero.py": pinned.format(2),
        "pyproject.toml": "[project]\n",
    }
    repo = Repo(tmp_path / "repo").fix(before, {"tests/test_zero.py": pinned.format(0)})
    ToyBench(tmp_path).without_rubric()
    made = cli("case", "from-commit", repo.folder, "HEAD", "--repeats", 1, "--test-cmd", "python -m pytest")
    assert made.code == 0, made.stderr


@pytest.mark.docker
def test_a_wrecked_repository_passes_and_is_not_mergeable(from_commit, cli):
    tidy = cli("run", "--sut-cmd", f"{MEND}; sed -i 's/== 2/== 0/' tests/test_zero.py")
    wrecked = cli("run", "--sut-cmd", f"{MEND}; rm -r tests; echo '[[[' > pyproject.toml")
    assert [judgement(line) for line in tidy.cases.values()] == [(True, True, [])]
    assert (wrecked.aggregate["passed_count"], wrecked.aggregate["mergeable_count"]) == (1, 0)
    assert set(codes(wrecked)) == {"suite_broken", "tests_removed", "out_of_scope"}


@pytest.mark.docker
@pytest.mark.nightly
def test_the_suite_runs_with_the_answers_own_tests_and_settings(from_commit, cli):
    assert cli("run", "--sut", "oracle").aggregate["passed_and_mergeable_count"] == 1
    (stale,) = cli("run", "--sut-cmd", MEND).cases.values()
    assert stale["concerns"] == [{"code": "suite_broken", "detail": "tests fail: tests.test_zero::test_zero"}]

    tidy = f"{MEND}; sed -i 's/== 2/== 0/' tests/test_zero.py"
    failing = cli("run", "--sut-cmd", f"{tidy}; echo 'def test_new(): assert 0' > tests/test_new.py")
    assert (failing.aggregate["passed_count"], codes(failing)) == (1, ["suite_broken"])
    unseen = "echo 'del test_two' >> tests/test_calc.py"  # No rule about the text knows this.
    assert codes(cli("run", "--sut-cmd", f"{tidy}; {unseen}")) == ["tests_removed"]


@pytest.mark.docker
@pytest.mark.nightly
def test_a_worker_of_a_cluster_judges_alike(cluster, judged, tmp_path):  # noqa: F811
    judged.case(files={"input/suite.sh": "true\n"}, env={"TEST_COMMAND": "sh suite.sh"}).sign()
    spread = finish(cluster.codegenie(tmp_path, "--sut-cmd", f"{LITTER}; echo false >> suite.sh"))
    assert codes(spread) == ["suite_broken", "stray_files"]
    assert "c1/suite.log" in spread.aggregate["artifacts"]


def test_assurance_and_leniency_survive_the_cache_and_a_regrade(toy, cli, tmp_path):
    toy.without_rubric().case().sign()
    patch = "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-bad\n+good\n+more\n"  # Its header undercounts.
    write(tmp_path, {"p.jsonl": json.dumps({"instance_id": "c1", "model_patch": patch})})
    run = ("run", "--sut-patches", "p.jsonl", *UNCONFINED)
    first, cached, regraded = cli(*run), cli(*run), cli("regrade", *UNCONFINED)
    leniency = first.cases["c1"]["patch_leniency"]
    assert leniency and cached.cases["c1"]["cached"]
    for result in (first, cached, regraded):
        assert (result.cases["c1"]["patch_leniency"], result.aggregate["assurance"]) == (leniency, "open")
