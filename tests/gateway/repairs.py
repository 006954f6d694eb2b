"""A small project with a bug, and the replies that lead each ready agent through its repair."""

import base64
import json
import re

from tests.gateway.support import Call

MODELS = {"aider": "gpt-4o", "claude-code": "claude-sonnet-5", "codex": "gpt-5.5", "mini-swe-agent": "gpt-4o"}
BROKEN, WRONG, FIXED = (f"echo $(($1 {operator} $2))\n" for operator in "-*+")
# Besides testing, this prints what a test can see: its variables, and the files around it.
TESTS = """
    echo "SEEN $({ env; echo FILES="$(ls -A . "$HOME" "$TMPDIR" | tr '\\n' ' ')"; } | base64 -w0) END"
    if [ "$(sh add.sh 2 3)" = 5 ]; then echo "sum: right"; else echo "sum: wrong"; exit 1; fi
"""
# Each of these would break an agent that took it for its own, or tell of one that replaced it.
VARIABLES = {
    "TEST_COMMAND": "sh run_tests.sh",
    "PYTHONHOME": "/opt/another-python",
    "PYTHONPATH": "/repo",
    "OPENAI_API_KEY": "the project's own",
    "ANTHROPIC_MODEL": "another-model",
    "HTTP_PROXY": "http://127.0.0.1:1",
    "LANG": "C",
    "QUOTED": 'it\'s "$HOME" `id` \\ é {0}',
}
_SET_BY_SHELLS = ("_", "PWD", "OLDPWD", "SHLVL")
_EDIT = f"printf %s '{FIXED}' > add.sh"


def add_case(toy, **fields):
    files = {
        "input/add.sh": BROKEN,
        "input/run_tests.sh": TESTS,
        "input/.gitignore": "*.log\n",
        "input/yaml.py": "raise SystemExit('the agent imported a module of the project')\n",
        "expected/solution/add.sh": FIXED,
    }
    checks = [{"name": "tests", "kind": "command", "command": "sh run_tests.sh"}]
    defaults = {"instruction": "/fix the sum in add.sh", "checks": checks, "env": VARIABLES}
    toy.without_rubric().case(files=files, **defaults | fields).sign()


def lead(agent, upstream):
    """Make the upstream answer so that the agent sees the tests fail, edits add.sh, and sees them pass."""

    def script(seen):
        step = len(upstream.seen) - 1
        text, call = _steps(agent)[step]
        return seen.say(text, call=call and Call(*call, id=f"call_{step}"))

    upstream.script = script


def _steps(agent):
    """Return each reply's text, and its tool with the arguments."""
    if agent == "aider":
        edit = "add.sh\n```\n<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n```\n"
        return [(edit.format(BROKEN, WRONG), None), (edit.format(WRONG, FIXED), None)]
    if agent == "claude-code":
        test = ("Bash", {"command": "$TEST_COMMAND"})
        edit = ("Edit", {"file_path": "/repo/add.sh", "old_string": BROKEN, "new_string": FIXED})
        note = ("Write", {"file_path": "/repo/.claude/notes.md", "content": "A note.\n"})
        calls = [test, ("Read", {"file_path": "/repo/add.sh"}), edit, test, note]
        return [*(("", call) for call in calls), ("Done.", None)]
    if agent == "codex":
        patch = f"*** Begin Patch\n*** Update File: add.sh\n@@\n-{BROKEN}+{FIXED}*** End Patch\n"
        edit = f"true; apply_patch <<'END'\n{patch}END"  # after `true`, the shell must find the program
        commands = ["$TEST_COMMAND", edit, "$TEST_COMMAND", "mkdir .codex; echo A note. > .codex/notes.md"]
        return [*(("", ("exec_command", {"cmd": command})) for command in commands), ("Done.", None)]
    commands = ["$TEST_COMMAND", _EDIT, "$TEST_COMMAND", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    return [("Next step.", ("bash", {"command": command})) for command in commands]


def all_sent(upstream):
    return json.dumps([seen.body for seen in upstream.seen])


def seen_by_tests(output):
    """Return what the first run of the tests in `output` saw, less what any shell sets by itself."""
    lines = base64.b64decode(re.search(r"SEEN (\S+) END", output)[1]).decode().splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    return {name: value for name, value in variables.items() if name not in _SET_BY_SHELLS}
