import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from codegenie.evidence.chain import Chain
from tests.gateway.support import Call
from tests.support import REPO

FIX = "sed -i 's/^sqlparse==.*/sqlparse==0.5.3/' requirements.txt"


def raise_the_pin(seen):
    """Ask for the fix and then end, as each of the guide's two agents expects it."""
    is_first = FIX not in json.dumps(seen.body)
    if seen.api == "responses" and is_first:
        return seen.say("", call=Call("exec_command", {"cmd": FIX}))
    if seen.api == "responses":
        return seen.say("I raised the pin.")
    return seen.say(f"```sh\n{FIX}\n```" if is_first else "Done.")


@pytest.mark.docker
def test_every_command_of_the_guide_works(upstream, tmp_path):
    guide = (REPO / "docs/guides/evaluate-your-agent.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", guide, re.DOTALL | re.MULTILINE))
    assert "://" not in script, "the guide's commands must reach only the scripted upstream"
    upstream.script = raise_the_pin
    env = {"UPSTREAM": upstream.url, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shell = subprocess.run(
        ["bash", "-euc", script], cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    chain = Chain(tmp_path / ".codegenie/eval/runs")
    records = [chain.open(link) for link in chain.runs()]
    runs = [(each.sut.name, each.sut.model, each.gateway_mode, each.passed_count) for each in records]
    assert runs == [
        ("codex", "gpt-6.1-terra", "live", 1),
        ("agent", "gpt-6.1-terra", "record", 1),
        ("agent", "gpt-6-luna", "live", 1),
        ("agent", "gpt-6.1-terra", "replay", 1),
        ("sut-cmd", None, None, 1),
    ]
    assert records[0].sut.version and records[0].total_cost_usd and len(upstream.seen) == 6
    assert "I raised the pin." in shell.stdout, "show prints the conversation"
