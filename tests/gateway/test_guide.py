import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from codegenie.evidence.chain import Chain
from tests.authoring.repos import Repo
from tests.gateway.support import Call
from tests.support import REPO

FIX = "sed -i 's/+ 2/* 2/' calc.py"


def let_all_but_claude_code_mend_it(seen):
    """Ask for the fix and then end, as each of the guide's agents expects it."""
    is_first = FIX not in json.dumps(seen.body)
    if seen.api == "messages" or not is_first:
        return seen.say("Done.")
    if seen.api == "responses":
        return seen.say("", call=Call("exec_command", {"cmd": FIX}))
    return seen.say(f"```sh\n{FIX}\n```")


@pytest.mark.docker
def test_every_command_of_the_guide_works(upstream, tmp_path):
    guide = (REPO / "docs/guides/evaluate-your-agent.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", guide, re.DOTALL | re.MULTILINE))
    assert "://" not in script, "the guide's commands must reach only the scripted upstream"
    upstream.script = let_all_but_claude_code_mend_it
    repo = Repo(tmp_path / "calc").fix(message="Doubling gives a wrong result for every number but two")
    env = {
        "REPO": str(repo.folder),
        "OPENAI": upstream.url,
        "ANTHROPIC": upstream.url,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    shell = subprocess.run(
        ["bash", "-euc", script], cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    chain = Chain(tmp_path / ".codegenie/eval/runs")
    records = [chain.open(link) for link in chain.runs()]
    runs = [(each.sut.name, each.sut.model, each.gateway_mode, each.passed_count) for each in records]
    assert runs == [
        ("oracle", None, None, 1),
        ("codex", "gpt-6.1-terra", "live", 1),
        ("claude-code", "claude-sonnet-5-5", "live", 0),
        ("agent", "gpt-6.1-terra", "record", 1),
        ("sut-cmd", None, None, 0),
        ("agent", "gpt-6.1-terra", "replay", 1),
    ]
    assert records[1].sut.version and records[1].total_cost_usd
    lines = [json.loads(line) for line in shell.stdout.splitlines() if line.startswith("{")]
    last = {line["kind"]: line for line in lines}
    assert len(last["comparison"]["regressions"]) == 1
    assert (last["verdict"]["sut"], last["verdict"]["evidence_sufficient"]) == ("codex", False)
    assert "Doubling gives a wrong result" in (tmp_path / "review.html").read_text()
