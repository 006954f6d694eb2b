"""The parts of the ready agents that need no container."""

import pytest

from codegenie.benches.agents import READY_AGENTS
from codegenie.core.answer import Answer
from codegenie.core.errors import CodegenieError
from codegenie.core.pins import WHEEL_PIN
from codegenie.core.tree import Entry
from codegenie.runner.agents import StartWatch, without_notes
from codegenie.sandbox import recipes
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.relay import Request
from tests.support import REPO

FILE = Entry.of(b"text")
# Claude Code's version is not that of the wheel that holds it, so the test of its repair checks it.
PACKAGES = {
    "aider": "aider-chat=={}",
    "claude-code": "claude-agent-sdk==0.2.205",
    "codex": "openai-codex-cli-bin=={}",
    "mini-swe-agent": "mini-swe-agent=={}",
}


@pytest.mark.parametrize("agent", READY_AGENTS.values(), ids=READY_AGENTS)
def test_the_pins_and_the_docs_agree_with_the_version(agent):
    pins = recipes.agent_pins(agent.name)
    assert all(WHEEL_PIN.fullmatch(pin) for pin in pins)
    assert PACKAGES[agent.name].format(agent.version) in [pin.split()[0] for pin in pins]
    assert f"| `{agent.name}` | {agent.version} |" in (REPO / "docs/agents.md").read_text()


def test_an_agent_is_installed_once_for_all_images_and_enters_their_identity():
    default = recipes.shipped("sandbox", {})
    foreign = recipes.shipped("foreign", {})
    on_default, on_foreign = (recipes.with_agent("codex", image, default) for image in (default, foreign))
    assert on_default.parents["AGENT"].tag == on_foreign.parents["AGENT"].tag
    assert on_foreign.carried and not on_default.carried
    other_agent = recipes.with_agent("aider", default, default)
    assert len({recipe.identity for recipe in (default, on_default, on_foreign, other_agent)}) == 4


@pytest.mark.parametrize(
    ("laid", "kept", "remaining"),
    [
        ([], [], []),
        ([".aiderignore"], [], [".aiderignore"]),
        ([], [".aider/plan.md"], [".aider/plan.md"]),
        ([".aider/old.md"], [], [".aider/plan.md"]),
    ],
)
def test_notes_leave_the_answer_unless_they_are_the_projects_own(laid, kept, remaining):
    others = ["app.py", "docs/.aider.md", ".claude/settings.json"]
    changes = dict.fromkeys([*others, ".aider.chat.history.md", ".aiderignore", ".aider/plan.md"], FILE)
    assert list(without_notes("aider", changes, dict.fromkeys(laid, FILE), kept)) == others + remaining


def test_a_crash_is_an_error_only_until_the_model_is_called():
    crash = Answer(exit_code=1).failed("sut.exception", "exited with code 1: version `GLIBC_2.26' not found")
    watch = StartWatch(lambda request: iter([b"reply"]))
    watch.handle(Request("GET", "/v1/models", {}, b""))
    with pytest.raises(
        CodegenieError, match=r"could not start in centos:7: .*not found\. Use an image with bash"
    ):
        watch.require_start("claude-code", ImageSpec("centos:7"), crash)
    assert list(watch.handle(Request("POST", "/v1/messages", {}, b"{}"))) == [b"reply"]
    watch.require_start("claude-code", ImageSpec("centos:7"), crash)
