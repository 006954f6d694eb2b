"""What `sut new` writes: the folder of a SUT that runs as it stands."""

from pathlib import Path

from codegenie.benches.drafts import tree_of
from codegenie.benches.writer import write_sut

_SUT_TOML = """\
# The command runs in the case's workspace, in a container with no network. This folder is $SUT_DIR.
command = '{command}'

# To bring libraries, pin them with `uv pip compile --generate-hashes`, and install them in the command with
# pip install --no-index --find-links "$WHEELHOUSE" --target "$TMPDIR/lib" -r "$SUT_DIR/requirements.txt"
# requirements = "requirements.txt"

# The SUT works in each case's image, unless it names its own.
# image = "my-agent:1.0"
"""

_GATEWAY = """
# This gives the SUT a model endpoint. `codegenie run --model NAME` chooses the model, which is $SUT_MODEL.
[gateway]
"""

_SCRIPT = """\
# What this script leaves in the working directory is its answer. A status other than 0 scores 0.
set -eu

echo "The instruction:"
cat "$TASK_FILE"
echo

# Change the files here. Until you do, this SUT scores what noop does.

if [ -n "${TEST_COMMAND:-}" ]; then
    sh -c "$TEST_COMMAND" || echo "The visible tests fail."
fi
"""

_AGENT = '''\
"""A small agent: it runs the shell commands that a model asks for, until the model asks for none."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

MAX_STEPS = 30
MAX_OUTPUT_CHARACTERS = 10000
COMMAND_TIMEOUT_S = 120
RULES = """You work in a project's folder, with no network. If $TEST_COMMAND is set, it runs the tests.
To run commands, reply with one ```sh block, and you will get their output.
When you are done, reply with no block."""


def ask(messages):
    """Return the model's reply. The gateway adds the real key."""
    body = json.dumps({"model": os.environ["SUT_MODEL"], "messages": messages}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    try:
        with urlopen(Request(url, body, {"Content-Type": "application/json"})) as reply:
            return json.load(reply)["choices"][0]["message"]["content"] or ""
    except HTTPError as refusal:
        sys.exit(f"The call failed: {refusal.read().decode()}")


def run(script):
    """Return how a script ended, and the end of what it printed."""
    with tempfile.TemporaryFile() as log:  # A pipe would wait for what the script left in the background.
        try:
            status = subprocess.call(script, shell=True, stdout=log, stderr=log, timeout=COMMAND_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            return f"Stopped after {COMMAND_TIMEOUT_S} s."
        log.seek(0)
        printed = log.read().decode(errors="replace")
    return f"Exit status {status}.\\n{printed[-MAX_OUTPUT_CHARACTERS:]}"


def main():
    instruction = Path(os.environ["TASK_FILE"]).read_text(encoding="utf-8")
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": instruction}]
    for _ in range(MAX_STEPS):
        reply = ask(messages)
        block = re.search(r"```(?:sh|bash)\\n(.*?)\\n```", reply, re.DOTALL)
        if block is None:
            return
        messages.append({"role": "assistant", "content": reply})
        messages.append({"role": "user", "content": run(block.group(1))})


if __name__ == "__main__":
    main()
'''


def new_sut(folder: Path, *, calls_model: bool) -> None:
    """Write a new SUT: a shell script to fill in, or with `calls_model` a small agent in Python."""
    if calls_model:
        settings = _SUT_TOML.format(command='python3 "$SUT_DIR/agent.py"') + _GATEWAY
        files = {"sut.toml": settings, "agent.py": _AGENT}
    else:
        files = {"sut.toml": _SUT_TOML.format(command='sh "$SUT_DIR/solve.sh"'), "solve.sh": _SCRIPT}
    write_sut(folder, tree_of(files))
