"""The real agents, in containers with no network, led by a scripted upstream.

The first run of each test downloads its agent's pinned wheels.
"""

import re
import subprocess
import tempfile

import pytest

from codegenie.benches.agents import READY_AGENTS
from codegenie.gateway.conversation import read_turns
from tests.engines.debian import SUITE, _unless_held, built_image, debian_image
from tests.gateway.repairs import MODELS, add_case, all_sent, lead, seen_by_tests
from tests.gateway.support import artifact
from tests.support import REPO

pytestmark = pytest.mark.docker
nightly = pytest.mark.nightly
TWO_IN_CI = ["claude-code", "codex", *(pytest.param(a, marks=nightly) for a in ("aider", "mini-swe-agent"))]


def bare_debian():
    """Debian's shells and basic commands, and nothing else."""
    packages = "bash coreutils dash"
    with _unless_held("shells", SUITE, packages) as (api, tag), tempfile.TemporaryDirectory() as scratch:
        if api:
            options = ["--quiet", "--variant=extract", f"--include={packages}"]
            subprocess.run(["mmdebstrap", *options, SUITE, f"{scratch}/root.tar"], check=True)
            api.import_image_from_file(f"{scratch}/root.tar", *tag.split(":"))
    return tag


@pytest.fixture
def run_agent(cli):
    def run(agent, *more):
        return cli("run", "--sut", agent, "--model", MODELS[agent], *more)

    return run


@pytest.fixture
def repair(run_agent, cli, upstream, tmp_path):
    """Leads an agent through the repair, and checks all that a good run shows."""

    def run(agent, *more):
        lead(agent, upstream)
        result = run_agent(agent, "--upstream", upstream.url, *more)
        assert result.code == 0, result.stderr + result.stdout
        printed = artifact(tmp_path, result, "c1/sut.stdout.log").decode()
        assert result.cases["c1"]["passed"], (result.cases["c1"]["reason"], printed)
        assert "refused" not in result.stderr
        diff = artifact(tmp_path, result, "c1/changes.diff").decode()
        assert re.findall(r"^diff --git a/(\S+)", diff, re.MULTILINE) == ["add.sh"]
        assert {seen.body["model"] for seen in upstream.seen} == {MODELS[agent]}
        sent = all_sent(upstream)
        assert "$TEST_COMMAND, which is: sh run_tests.sh" in sent and "/fix the sum in add.sh" in sent
        if agent == "claude-code":
            assert f"cc_version={READY_AGENTS[agent].version}." in sent
        assert "sum: wrong" in sent and "sum: right" in sent + printed

        with_no_agent = cli("run", "--sut-cmd", "unset SUT_DIR; $TEST_COMMAND")
        expected = seen_by_tests(artifact(tmp_path, with_no_agent, "c1/sut.stdout.log").decode())
        seen = seen_by_tests(sent)
        if agent == "claude-code":  # its guard against a dangerous `rm` is part of the agent
            seen["PATH"] = re.sub(r"^/sut/home/\.claude/rm-guard/\w+:", "", seen["PATH"])
        assert seen == expected

    return run


@pytest.mark.parametrize("agent", TWO_IN_CI)
def test_an_agent_repairs_a_case_and_the_recording_replays(agent, toy, repair, run_agent, upstream):
    add_case(toy, git=True)
    repair(agent, "--gateway", "record", "--cassette-root", "tapes")
    calls = len(upstream.seen)
    replayed = run_agent(agent, "--gateway", "replay", "--cassette-root", "tapes")
    assert replayed.code == 0, replayed.stderr + replayed.stdout
    case = replayed.cases["c1"]
    assert case["passed"] and not case["cost_usd"] and len(upstream.seen) == calls


@nightly
@pytest.mark.parametrize("agent", MODELS)
def test_an_agent_works_in_an_image_with_no_python_and_no_git(agent, toy, repair):
    add_case(toy, image=bare_debian())
    repair(agent)


@pytest.mark.parametrize("agent", TWO_IN_CI)
def test_finding_no_shell_is_an_error_with_advice(agent, toy, run_agent, upstream):
    add_case(toy, env={"PATH": "/nowhere"})
    case = run_agent(agent, "--upstream", upstream.url).cases["c1"]
    assert case["attempts"][0]["kind"] == "errored" and not upstream.seen
    assert "the image has no sh. Use an image with " in case["reason"]


@nightly
def test_an_image_with_no_glibc_is_an_error_for_claude_code(toy, run_agent, upstream):
    programs = "".join(f"COPY --from=0 /bin/busybox /bin/{name}\n" for name in ("sh", "bash"))
    add_case(toy, image=built_image("no-glibc", f"FROM {debian_image()}\nFROM scratch\n{programs}"))
    case = run_agent("claude-code", "--upstream", upstream.url).cases["c1"]
    assert (
        case["attempts"][0]["kind"] == "errored"
        and "has no glibc" in case["reason"]
        and "2.26" in case["reason"]
    )


def test_an_agent_is_refused_outside_a_container(toy, run_agent, upstream):
    add_case(toy)
    result = run_agent("codex", "--upstream", upstream.url, "--isolation", "subprocess")
    assert result.code != 0 and "Run a ready agent in containers." in result.stderr


@nightly
def test_mini_swe_agent_remediates_a_bundled_case(run_agent, upstream, tmp_path):
    steps = [
        'ls "$WHEELHOUSE"',
        "sed -i 's/^sqlparse==.*/sqlparse==0.5.3/' requirements.txt",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    ]
    upstream.script = lambda seen: seen.say("Next step.", command=steps[len(upstream.seen) - 1])
    bench = ["--bench-root", REPO / "bench", "--task-class", "vuln-remediation", "--cases", "001-*"]
    result = run_agent("mini-swe-agent", *bench, "--upstream", upstream.url)
    case = result.cases["001-query-digest"]
    assert case["passed"] and case["cost_usd"] and len(upstream.seen) == 3, case["reason"]
    turns = read_turns(artifact(tmp_path, result, "001-query-digest/sut.conversation.jsonl"))
    assert [turn.role for turn in turns[:5]] == ["system", "user", "assistant", "assistant", "tool"]
    assert "advisory.json" in turns[1].text
    assert "sqlparse-0.5.3" in turns[4].text and "litellm" not in turns[4].text
