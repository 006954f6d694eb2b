"""Each remedy is pasted, and must cost no more model calls than it says."""

import re
import shlex

import pytest

from tests.gateway.support import MODEL, agent, failing
from tests.support import write, write_key

FLAGS = ("--timeout", 77.5, "--max-memory-mb", 999, "--price", "mine=100,100", "--cache-dir", "my cache")
CASE_COUNT = 4


@pytest.fixture(autouse=True)
def bench(toy, tmp_path):
    for number in range(CASE_COUNT):
        toy.case(f"c{number}", {"input/app.txt": f"bad {number}"})
    script = agent(tmp_path, models=["mine"]) / "agent.py"
    script.write_text(script.read_text().replace(MODEL, "mine"))
    write(
        tmp_path,
        {"trust-tiers.yaml": "schema_version: 1\nisolation_class: subprocess\nthresholds: {bronze: 0}"},
    )


@pytest.fixture
def paste(cli, upstream):
    def calls_made(text):
        before = len(upstream.seen)
        for line in re.findall("`(codegenie [^`]+)`", text)[0].split(" && "):
            result = cli(*shlex.split(line)[1:])
            assert result.code == 0, result.stderr
        assert cli("promote-verdict").code == 0
        return len(upstream.seen) - before

    return calls_made


@pytest.mark.parametrize(
    ("more", "promise", "calls"),
    [
        ([], "come from the cache", 1),
        (["--no-cache"], "every case runs again", CASE_COUNT),
        (["--gateway", "record", "--cassette-root", "tapes"], "every case runs again", CASE_COUNT),
    ],
)
def test_finishing_a_run(more, promise, calls, run, cli, upstream, paste, tmp_path):
    upstream.script = lambda seen: failing(503) if seen.prompt == "bad 2" else seen.say("good")
    run(*FLAGS, *more, *write_key(tmp_path))
    upstream.script = lambda seen: seen.say("good")
    said = cli("promote-verdict").stderr
    assert (promise in said, paste(said)) == (True, calls)
    assert cli("verify", "--public-key", "key.pub").code == 0


def test_finishing_a_run_that_passed_its_cost_cap(run, cli, paste):
    assert run(*FLAGS, "--max-cost-usd", 0.15).code == 2
    said = cli("promote-verdict").stderr
    assert "the cost cap is $0." in said and paste(said) == CASE_COUNT - 1


def test_covering_a_new_case_after_a_regrade(run, cli, toy, paste):
    run(*FLAGS)
    cli("regrade", "--isolation", "subprocess")
    toy.case("new")
    assert paste(cli("promote-verdict").lines[0]["reasons"][0]) == 1


def test_refreshing_what_lint_calls_stale(run, cli, toy, paste):
    run(*FLAGS)
    toy.case("c1", {"input/app.txt": "other"}).sign()
    assert paste(cli("lint").lines[0]["remedy"]) == 1
    toy.write({"helper.py": ""})
    assert paste(cli("lint").lines[0]["remedy"]) == 0


def test_a_first_run_says_that_it_needs_an_upstream(cli, toy):
    toy.sign()
    assert "adding your --upstream" in cli("promote-verdict", "--sut", "agent").lines[0]["reasons"][0]


def test_the_verdict_and_compare_name_each_upstream(run, cli, upstream):
    urls = [upstream.url, f"{upstream.url}/other"]
    for url in urls:
        run(*FLAGS, "--upstream", url, url=False)
    verdict = cli("promote-verdict").lines[0]
    assert verdict["upstreams"] == urls and ", ".join(urls) in " ".join(verdict["notes"])
    assert f"the upstream ({urls[0]}, then {urls[1]})" in cli("compare", 1, 2).lines[-1]["warnings"][0]
